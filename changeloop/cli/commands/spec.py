"""`cl spec`: validating, previewing and tracing OpenSpec files."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from changeloop.change import specs
from changeloop.change.trace import Trace, trace
from changeloop.cli import screens, text, views
from changeloop.cli.command import A_CHANGE, ChangeId, command, group
from changeloop.cli.invocation import Invocation

spec = group("spec", "Validate, preview and trace the specs.", A_CHANGE)

Name = Annotated[str | None, typer.Argument(metavar="ID", help="A change or a spec. Default: all of them.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write the whole tree here, in place of a diff.")]
Target = Annotated[str | None, typer.Option(metavar="BRANCH", help="Whose specs.")]


def _validated(answer: specs.Validation) -> Iterator[str]:
    for item in answer.items:
        yield f"{text.word('valid' if item.valid else 'invalid')}  {item.kind} {text.one_line(item.id)}"
        if item.valid:
            yield from views.problems(item.warnings)
    if not answer.items:
        yield "There are no specs and no changes."


@command(spec, "validate", _validated)
def validate(run: Invocation, name: Name = None, strict: Strict = False) -> specs.Validation:
    """Check specs and deltas by the merge that Land uses. Needs no git."""
    return specs.validate(run.start, name, strict=strict)


def _previewed(answer: specs.Preview) -> Iterator[str]:
    if answer.out:
        yield f"Wrote the specs to {answer.out}. The change alters {text.count(len(answer.files), 'file')}."
    elif answer.diff:
        yield from screens.patch_lines(answer.diff)
    else:
        yield "The change alters no spec."
    yield from views.problems(answer.warnings, "")


@command(spec, "preview", _previewed)
def preview(run: Invocation, change_id: ChangeId = None, out: Out = None) -> specs.Preview:
    """Show the specs as they would be after Land. Needs no git."""
    return specs.preview(run.start, change_id, out and run.start / out)


def _traced(answer: Trace) -> Iterator[str]:
    for heading, rows in groupby(answer.scenarios, lambda row: f"{row.capability}: {row.requirement}"):
        yield text.paint(heading, "bold")
        for row in rows:
            origin = f"  (from {row.change})" if row.change else ""
            yield f"  {text.word(row.status)}  {row.scenario}{origin}"
            for test in row.tests:
                mark = "  (gone)" if test in row.gone else ""
                yield text.paint(f"      {text.one_line(test)}{mark}", "dim")
    counts = answer.counts
    total = text.count(len(answer.scenarios), "scenario")
    yield f"{total}: {counts['tested']} tested, {counts['untested']} untested, {counts['test-gone']} with a test gone."


@command(spec, "trace", _traced)
def trace_specs(run: Invocation, target: Target = None) -> Trace:
    """List each scenario, the change that landed it, and the tests that prove it."""
    return trace(run.project, target)
