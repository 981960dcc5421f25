"""`cl usage`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from changeloop.cli import text
from changeloop.cli.command import LOOKING, command, group
from changeloop.cli.invocation import Invocation
from changeloop.report import metric_text
from changeloop.report.usage import ImportResult, import_usage

usage = group("usage", "Bring in the tokens and cost of a change.", LOOKING)


def _view(answer: ImportResult) -> Iterator[str]:
    counts, used = answer.records, answer.usage
    elsewhere = f", {counts.elsewhere:,} counted for other changes" if counts.elsewhere else ""
    yield f"Read {text.count(counts.found, 'record')}: {counts.new:,} new{elsewhere}."
    yield f"{text.paint(answer.change, 'bold')}  tokens {metric_text.tokens(used)}  cost {metric_text.cost(used)}"


@command(usage, "import", _view)
def import_files(
    run: Invocation,
    change_id: Annotated[str, typer.Argument(metavar="ID", help="The change that the tokens were spent on.")],
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Usage records, or folders of them.")],
) -> ImportResult:
    """Import usage from Claude Code, Codex, Gemini CLI or OpenTelemetry. Importing twice changes nothing."""
    return import_usage(run.project, change_id, [run.start / path for path in paths])
