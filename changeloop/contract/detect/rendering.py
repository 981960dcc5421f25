"""Writes a guess as a short, commented `changeloop.yaml`."""

import re
import sys
from collections.abc import Iterator, Sequence

import yaml

from changeloop.contract.detect.ecosystem import Check, CommitRules, Ecosystem, Guess, entering, within
from changeloop.contract.patterns import literal

_WITHOUT_MUTANTS = ("cargo", "go", "make")
_PLACEHOLDER = Check("echo 'Put your test command under checks.unit.run in changeloop.yaml.' >&2; exit 1")


def render(guess: Guess, *, receipts: str | None = None) -> str:
    lines = ["# What a change must pass before it lands. The copy on the target branch governs.", "version: 1"]
    if receipts:
        lines.append(f"receipts: {_scalar(receipts)}")
    lines += [*_setup(guess.ecosystems, guess.copied), *_checks(guess.ecosystems)]
    lines += [*_hooks(guess.commit_rules), *_suggestions(guess.ecosystems)]
    if guess.commit_rules.is_conventional:
        lines += ["", 'land: {subject: "{type}: {title}"}  # Conventional Commits']
    return "\n".join(lines) + "\n"


def _setup(ecosystems: Sequence[Ecosystem], copied: Sequence[str]) -> Iterator[str]:
    steps = [step for ecosystem in ecosystems for step in _setup_steps(ecosystem)]
    if not steps and not copied:
        return
    yield from ("", "# Gives each worktree its own environment. It runs again when what it reads changes.", "setup:")
    if len(steps) == 1:
        yield f"  run: {_scalar(steps[0])}"
    elif steps:
        yield from ("  run: |", "    set -e", *(f"    {line}" for step in steps for line in step.splitlines()))
    if copied:
        named = [_pattern("/", path) for path in copied]
        yield f"  copy: {_sequence(named)}  # ignored files that each worktree gets from your checkout"
    if tokens := [name for ecosystem in ecosystems for name in ecosystem.tokens]:
        yield f"  pass_env: {_sequence(tokens)}"
    if keep := [_pattern(cache, ecosystem.folder) for ecosystem in ecosystems for cache in ecosystem.keep]:
        yield f"  keep: {_sequence(keep)}  # build caches that survive between runs"


def _setup_steps(ecosystem: Ecosystem) -> Sequence[str]:
    if ecosystem.folder and ecosystem.setup:
        return ["(", *(f"  {step}" for step in (entering(ecosystem.folder), *ecosystem.setup)), ")"]
    return ecosystem.setup


def _checks(ecosystems: Sequence[Ecosystem]) -> Iterator[str]:
    yield from ("", "# Each check runs in a clean worktree. With a report, claims can name single tests.", "checks:")
    names: list[str] = []
    mutable: list[str] = []
    for ecosystem in ecosystems:
        for path, check in [*([(None, ecosystem.check)] if ecosystem.check else []), *ecosystem.packages.items()]:
            package = "" if path is None else (ecosystem.folder + path).rstrip("/") or "."
            names.append(_name_of(check, package, ecosystem, names))
            yield from _check(names[-1], within(ecosystem.folder, check), package)
            if ecosystem.name not in _WITHOUT_MUTANTS and not check.only_builds:
                mutable.append(names[-1])
            if ecosystem.tokens:  # a package manager reads its settings when it runs a script, too
                yield f"    pass_env: {_sequence(ecosystem.tokens)}"
    if not names:
        yield from _check("unit", _PLACEHOLDER)
        yield '    # report: junit  # if it writes JUnit XML to "$CL_REPORT"'
    if mutable:
        yield "  # Turn this on to see the mistakes in changed lines that the tests would miss, in up to a minute:"
        yield f"  # mutants: {{uses: mutants, with: {{check: {mutable[0]}}}}}"


def _name_of(check: Check, package: str, ecosystem: Ecosystem, taken: list[str]) -> str:
    kind = "build" if check.only_builds else "unit"
    if not package:
        return _free_name(kind, ecosystem, taken)
    return _free_name(
        "-".join([kind, *_words(package.rpartition("/")[2])]),
        ecosystem._replace(folder=package.rpartition("/")[0]),
        taken,
    )


def _check(name: str, check: Check, package: str = "") -> Iterator[str]:
    yield f"  {name}:"
    if package:
        yield f"    package: {_scalar(package)}"
    if check.build:
        yield f"    build: {_scalar(check.build)}"
    yield f"    run: {_scalar(check.run)}"
    if check.run_tests:
        yield f"    run_tests: {_scalar(check.run_tests)}"
    if check.report:
        yield f"    report: {check.report}"
    if check.tools:
        yield f"    tools: {_sequence(check.tools)}"


def _hooks(rules: CommitRules) -> Iterator[str]:
    fix = "If a hook rewrote a file, run the same command in the sandbox."
    lines = ["pre-commit:", f"  run: {_scalar(rules.hooks)}", "  pass_env: [PRE_COMMIT_HOME]", f"  fix: {fix}"]
    if rules.can_run_hooks:
        yield from (f"  {line}" for line in lines)
    elif rules.hooks:
        yield from (f"  # {line}" for line in ("Turn this on once pre-commit is installed:", *lines))


def _suggestions(ecosystems: Sequence[Ecosystem]) -> Iterator[str]:
    names: list[str] = []
    for ecosystem in ecosystems:
        for name, command in ecosystem.suggestions.items():
            if not names:
                yield "  # Turn these on once their tools are installed and they pass:"
            names.append(_free_name(name, ecosystem, names))
            yield from (f"  # {names[-1]}:", f"  #   run: {_scalar(within(ecosystem.folder, Check(command)).run)}")


def _free_name(name: str, ecosystem: Ecosystem, taken: list[str]) -> str:
    place = "-".join(_words(ecosystem.folder)) or ecosystem.name
    return next(free for free in (name, f"{name}-{place}", f"{name}-{place}-{len(taken)}") if free not in taken)


def _words(path: str) -> list[str]:
    return re.findall("[a-z0-9]+", path.lower())


def _pattern(pattern: str, folder: str) -> str:
    return f"/{literal(folder)}{pattern[1:]}"


def _scalar(text: str) -> str:
    style = None if text.isprintable() else '"'  # the only style that stays on one line
    return yaml.safe_dump(text, width=sys.maxsize, allow_unicode=True, default_style=style).partition("\n")[0]


def _sequence(items: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(items))
    return yaml.safe_dump(distinct, width=sys.maxsize, allow_unicode=True, default_flow_style=True).strip()
