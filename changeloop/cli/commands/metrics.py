"""`cl metrics`."""

from collections.abc import Iterable, Iterator, Sequence

from changeloop.cli import text
from changeloop.cli.command import LOOKING, Days, command, root
from changeloop.cli.invocation import Invocation
from changeloop.report import formatting, metric_text
from changeloop.report.metrics import AttemptMetrics, Metrics, metrics
from changeloop.report.recurring import Failure, FlakyTest

_MAX_ROWS = 10


def _view(answer: Metrics) -> Iterator[str]:
    flaky = answer.flaky
    rows = [[each.label, each.text, text.paint(each.detail, "dim")] for each in metric_text.rows(answer.totals)]
    yield from text.table([*rows, ["Flaky tests", formatting.quantity(None if flaky is None else len(flaky)), ""]])
    attempts = [_attempt(attempt) for change in reversed(answer.changes) for attempt in reversed(change.attempts)]
    yield from _section("Attempts", [[line] for line in text.table(attempts)])
    yield from _section("Flaky", [[_flaky(row)] for row in flaky or ()])
    outliers = [[f"{each.time[:10]}  {each.change or ''}  {metric_text.outlier(each)}"] for each in answer.outliers]
    yield from _section("Three times the usual", outliers)
    yield from _section("Keeps recurring", [_recurring(row) for row in answer.recurring])


def _attempt(row: AttemptMetrics) -> list[str]:
    spent = ", ".join([formatting.duration(row.seconds), *formatting.usage(row.tokens, row.cost)])
    return [row.change, str(row.number), text.one_line(row.agent, 30), row.ending, spent]


def _flaky(row: FlakyTest) -> str:
    what = text.one_line(row.test or "the check as a whole")
    return f"{row.check}  {what}  failed {row.failures} of {row.failures + row.passes} runs"


def _recurring(row: Failure) -> list[str]:
    place = "the agent's instructions" if row.goes_in == "instructions" else row.goes_in
    heading = f"{row.kind} {text.one_line(row.name)}: {metric_text.recurrence(row)}. For {place}:"
    return [heading, f"  {text.paint(text.one_line(row.line, 600), 'cyan')}"]


def _section(title: str, items: Sequence[Iterable[str]]) -> Iterator[str]:
    if items:
        yield from ("", text.paint(title, "bold"))
        yield from (f"  {line}" for item in items[:_MAX_ROWS] for line in item)
    if len(items) > _MAX_ROWS:
        yield f"  and {len(items) - _MAX_ROWS:,} more, which --json lists"


@command(root, "metrics", _view, LOOKING)
def show_metrics(run: Invocation, days: Days = None) -> Metrics:
    """Show how the loop is doing: cycle time, first tries, reuse, tokens, and what keeps failing."""
    return metrics(run.project, days)
