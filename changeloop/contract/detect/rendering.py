"""Writes a guess as a short, commented `changeloop.yaml`."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence

import yaml

from changeloop.contract.detect.ecosystem import Check, Ecosystem, Guess
from changeloop.contract.kinds import DEPENDENCY_MANIFESTS
from changeloop.contract.patterns import select

_PLACEHOLDER = Check("echo 'Put your test command under checks.unit.run in changeloop.yaml.' >&2; exit 1")


def render(guess: Guess, *, receipts: str | None = None) -> str:
    lines = ["# What a change must pass before it lands. The copy on the target branch governs.", "version: 1"]
    if receipts:
        lines.append(f"receipts: {_scalar(receipts)}")
    lines += [*_setup(guess.ecosystems), *_checks(guess.ecosystems), *_suggestions(guess.ecosystems)]
    return "\n".join(lines) + "\n"


def _setup(ecosystems: Sequence[Ecosystem]) -> Iterator[str]:
    steps = [step for ecosystem in ecosystems for step in _setup_steps(ecosystem)]
    if not steps:
        return
    yield from ("", "# Gives each worktree its own environment, and runs again when the dependencies change.", "setup:")
    if len(steps) == 1:
        yield f"  run: {_scalar(steps[0])}"
    else:
        yield from ("  run: |", "    set -e", *(f"    {line}" for step in steps for line in step.splitlines()))
    inputs = [_pattern(pattern, ecosystem.folder) for ecosystem in ecosystems for pattern in ecosystem.inputs]
    usual = select(DEPENDENCY_MANIFESTS, (pattern.removeprefix("/") for pattern in inputs))
    if len(usual) < len(inputs):  # else the default covers them, and those added later too
        yield f"  inputs: {_sequence(inputs)}"
    if keep := [_pattern(cache, ecosystem.folder) for ecosystem in ecosystems for cache in ecosystem.keep]:
        yield f"  keep: {_sequence(keep)}  # build caches that survive between runs"


def _setup_steps(ecosystem: Ecosystem) -> Sequence[str]:
    if ecosystem.folder and ecosystem.setup:
        return ["(", *(f"  {step}" for step in (_enter(ecosystem), *ecosystem.setup)), ")"]
    return ecosystem.setup


def _checks(ecosystems: Sequence[Ecosystem]) -> Iterator[str]:
    yield from ("", "# Each check runs in a clean worktree. With a report, claims can name single tests.", "checks:")
    names: list[str] = []
    for ecosystem in ecosystems:
        if check := ecosystem.check:
            names.append(_free_name("unit", ecosystem, names))
            some_files = "" if ecosystem.folder else check.run_tests  # {files} start at the repository's top
            yield from _check(names[-1], check._replace(run=_within(ecosystem, check.run), run_tests=some_files))
    if not names:
        yield from _check("unit", _PLACEHOLDER)
        yield '    # report: junit  # if it writes JUnit XML to "$CL_REPORT"'


def _check(name: str, check: Check) -> Iterator[str]:
    yield f"  {name}:"
    yield f"    run: {_scalar(check.run)}"
    if check.run_tests:
        yield f"    run_tests: {_scalar(check.run_tests)}"
    if check.report:
        yield f"    report: {check.report}"
    if check.tools:
        yield f"    tools: {_sequence(check.tools)}"


def _suggestions(ecosystems: Sequence[Ecosystem]) -> Iterator[str]:
    names: list[str] = []
    for ecosystem in ecosystems:
        for name, command in ecosystem.suggestions.items():
            if not names:
                yield "  # Turn these on once their tools are installed and they pass:"
            names.append(_free_name(name, ecosystem, names))
            yield from (f"  # {names[-1]}:", f"  #   run: {_scalar(_within(ecosystem, command))}")


def _free_name(name: str, ecosystem: Ecosystem, taken: list[str]) -> str:
    place = "-".join(re.findall("[a-z0-9]+", ecosystem.folder.lower())) or ecosystem.name
    return next(free for free in (name, f"{name}-{place}", f"{name}-{place}-{len(taken)}") if free not in taken)


def _within(ecosystem: Ecosystem, command: str) -> str:
    return f"{_enter(ecosystem)} && {command}" if ecosystem.folder else command


def _enter(ecosystem: Ecosystem) -> str:
    return f"cd {shlex.quote('./' + ecosystem.folder[:-1])}"


def _pattern(pattern: str, folder: str) -> str:
    if not folder:
        return pattern
    literal = re.sub(r"[*?\[\\]", r"\\\g<0>", folder)
    return f"/{literal}{pattern[1:]}" if pattern.startswith("/") else f"/{literal}**/{pattern.removeprefix('**/')}"


def _scalar(text: str) -> str:
    style = None if text.isprintable() else '"'  # the only style that stays on one line
    return yaml.safe_dump(text, width=sys.maxsize, allow_unicode=True, default_style=style).partition("\n")[0]


def _sequence(items: Sequence[str]) -> str:
    return yaml.safe_dump(
        [*dict.fromkeys(items)], width=sys.maxsize, allow_unicode=True, default_flow_style=True
    ).strip()
