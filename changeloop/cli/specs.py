"""`cl spec`: validating, previewing and tracing OpenSpec files."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from changeloop.cli import screens, text
from changeloop.cli.commands import A_CHANGE, ChangeId, command, group
from changeloop.cli.invocation import Invocation, problem_lines
from changeloop.store.records import Json

spec = group("spec", "Validate, preview and trace the specs.", A_CHANGE)


def _validated(answer: Json) -> Iterator[str]:
    for item in answer["items"]:
        yield f"{text.word('valid' if item['valid'] else 'invalid')}  {item['kind']} {text.one_line(item['id'])}"
        yield from problem_lines(item["warnings"]) if item["valid"] else ()
    yield from [] if answer["items"] else ["There are no specs and no changes."]


@command(spec, "validate", _validated)
def validate(
    run: Invocation,
    name: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A change or a spec. Default: all of them.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> Json:
    """Check specs and deltas by the merge that Land uses. Needs no git."""
    from changeloop.change import specs

    return specs.validate(run.start, name, strict=strict)


def _previewed(answer: Json) -> Iterator[str]:
    if answer["out"]:
        yield f"Wrote the specs to {answer['out']}. The change alters {text.count(len(answer['files']), 'file')}."
    else:
        yield from screens.patch_lines(answer["diff"]) if answer["diff"] else ["The change alters no spec."]
    yield from problem_lines(answer["warnings"], "")


@command(spec, "preview", _previewed)
def preview(
    run: Invocation,
    change_id: ChangeId = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the whole tree here, in place of a diff.")
    ] = None,
) -> Json:
    """Show the specs as they would be after Land. Needs no git."""
    from changeloop.change import specs

    return specs.preview(run.start, change_id, out and run.start / out)


def _traced(answer: Json) -> Iterator[str]:
    for (capability, requirement), rows in groupby(
        answer["scenarios"], lambda row: (row["capability"], row["requirement"])
    ):
        yield text.paint(f"{capability}: {requirement}", "bold")
        for row in rows:
            yield f"  {text.word(row['status'])}  {row['scenario']}" + (
                f"  (from {row['change']})" if row["change"] else ""
            )
            yield from (
                text.paint(f"      {text.one_line(test)}{'  (gone)' * (test in row['gone'])}", "dim")
                for test in row["tests"]
            )
    counts = answer["counts"]
    total = text.count(len(answer["scenarios"]), "scenario")
    yield f"{total}: {counts['tested']} tested, {counts['untested']} untested, {counts['test-gone']} with a test gone."


@command(spec, "trace", _traced)
def trace(
    run: Invocation, target: Annotated[str | None, typer.Option(metavar="BRANCH", help="Whose specs.")] = None
) -> Json:
    """List each scenario, the change that landed it, and the tests that prove it."""
    from changeloop.change.trace import trace

    return trace(run.project, target)
