"""`cl init`."""

import sys
from collections.abc import Iterator
from typing import Annotated

import typer
import yaml

from changeloop.cli import person, text, views
from changeloop.cli.command import EVERY_DAY, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import listing
from changeloop.maintenance.baseline import Baseline
from changeloop.maintenance.init import RECORD, START, InitResult, init, with_baseline


def _view(result: InitResult) -> Iterator[str]:
    rows = [["found", ", ".join(result.ecosystems)]] if result.ecosystems else []
    written = [] if result.committed else result.written
    for verb, paths in (("wrote", written), ("kept", result.kept), ("committed", result.committed)):
        if paths:
            rows.append([verb, listing(paths, 6)])
    if result.copied:
        rows.append(
            ["copies", f"{listing(result.copied, 6)} into each worktree, where tests can read it: see `setup.copy`"]
        )
    rows += (["unsure", sentence] for sentence in result.unknown)
    yield from text.table(rows)
    if result.baseline:
        yield from _baseline(result.baseline)


def _baseline(baseline: Baseline) -> Iterator[str]:
    yield from views.evidence(baseline.checks)
    for name, tests in baseline.red.items():
        yield f"These tests are red already. To excuse them, put this under `checks.{name}`:"
        yield "    known_failures:"
        yield from (f"      {line}" for line in yaml.safe_dump(tests, width=sys.maxsize).splitlines())


@command(root, "init", _view, EVERY_DAY)
def initialise(
    run: Invocation,
    commit: Annotated[bool, typer.Option("--commit", help="Commit the files too.")] = False,
    baseline: Annotated[
        bool | None,
        typer.Option(
            "--baseline/--no-baseline",
            help="Run the checks on the committed branch, and list the red tests. Default: ask.",
        ),
    ] = None,
) -> InitResult:
    """Find the project's tools, and write changeloop.yaml, openspec/ and the ignore lines."""
    result = init(run.project, commit=commit)
    if baseline is None and result.next == RECORD and not run.as_json and person.is_at_terminal():
        answer = person.ask("Run the checks now, to find red tests and shorten the first proof? [y/N]")
        baseline = answer.lower() in ("y", "yes")
    if baseline:
        return with_baseline(run.project, result)
    return result._replace(next=START) if baseline is False and result.next == RECORD else result
