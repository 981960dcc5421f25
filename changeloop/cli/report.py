"""Commands that report: the pages, the metrics and the import of usage."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from changeloop.change import register
from changeloop.cli import text
from changeloop.cli.commands import LOOKING, command, group, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid
from changeloop.report import figures, words
from changeloop.store.records import Json

usage = group("usage", "Bring in the tokens and cost of a change.", LOOKING)

Days = Annotated[int | None, typer.Option(min=1, max=36500, metavar="N", help="Measure only the last N days.")]

_MOST_ROWS = 10


def _reported(answer: Json) -> list[str]:
    return [f"Wrote {answer['file']}"] if answer["file"] else answer["markdown"].splitlines()


@command(root, "report", _reported, LOOKING)
def report(
    run: Invocation,
    change_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="The change. Without one, outside a sandbox: the dashboard.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it there.")] = None,
    show: Annotated[bool, typer.Option("--open", help="Show the page in a browser.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Give the body of a pull request instead.")] = False,
    days: Days = None,
) -> Json:
    """Write a change's review page, or the dashboard of all changes, as one HTML file."""
    if markdown and show:
        raise Invalid("usage", "`--open` shows a page, and `--markdown` makes none.", "Leave one of them out.")
    if change_id is None and not markdown and not register.here(run.project):
        from changeloop.report.dashboard import dashboard_page

        return _published(run, None, dashboard_page(run.project, days), out, show=show)
    if days:
        raise Invalid("usage", "`--days` is for the dashboard, not for one change.", "Leave it out.")
    from changeloop.report.case import case_of

    case = case_of(run.project, change_id)
    if markdown:
        from changeloop.report.markdown import pull_request_body

        body = pull_request_body(case.answer)
        return {"change": case.answer["change"], "file": out and str(_write(run.start / out, body)), "markdown": body}
    from changeloop.report.review import review_page

    page = review_page(run.project, case)
    return _published(run, case.answer["change"], page, out, show=show)


def _published(run: Invocation, change_id: str | None, page: str, out: Path | None, *, show: bool) -> Json:
    usual = run.project.state / "reports" / f"{change_id or '_dashboard'}.html"
    path = _write(run.start / out if out else usual, page)
    if show:
        import webbrowser

        if not webbrowser.open(path.as_uri()):
            run.project.tell("No browser was found. Open the file yourself, or set BROWSER.")
    return {"change": change_id, "file": str(path)}


def _write(path: Path, content: str) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    except OSError as error:
        raise Invalid("bad-out", f"{path} cannot be written: {error.strerror}.", "Name a file with `--out`.") from error
    return path.resolve()


def _measured(answer: Json) -> Iterator[str]:
    flaky = answer["flaky"]
    rows = [[each.label, each.text(answer), text.paint(each.detail, "dim")] for each in figures.figures(answer)]
    yield from text.table([*rows, ["Flaky tests", words.quantity(None if flaky is None else len(flaky)), ""]])
    yield from _listed("Flaky", [[_flaky(row)] for row in flaky or ()])
    yield from _listed(
        "Three times the usual",
        [[f"{flag['time'][:10]}  {flag['change'] or ''}  {figures.outlier(flag)}"] for flag in answer["outliers"]],
    )
    yield from _listed("Keeps recurring", [_recurring(row) for row in answer["recurring"]])


def _flaky(row: Json) -> str:
    what = text.one_line(row["test"] or "the check as a whole")
    return f"{row['check']}  {what}  failed {row['failures']} of {row['failures'] + row['passes']} runs"


def _recurring(row: Json) -> list[str]:
    place = "the agent's instructions" if row["goes_in"] == "instructions" else row["goes_in"]
    heading = f"{row['kind']} {text.one_line(row['name'])}: {figures.recurrence(row)}. For {place}:"
    return [heading, f"  {text.paint(text.one_line(row['line'], 600), 'cyan')}"]


def _listed(title: str, items: Sequence[Iterable[str]]) -> Iterator[str]:
    if items:
        yield from ("", text.paint(title, "bold"))
        yield from (f"  {line}" for item in items[:_MOST_ROWS] for line in item)
    if len(items) > _MOST_ROWS:
        yield f"  and {len(items) - _MOST_ROWS:,} more, which --json lists"


@command(root, "metrics", _measured, LOOKING)
def metrics(run: Invocation, days: Days = None) -> Json:
    """Show how the loop is doing: cycle time, first tries, reuse, tokens, and what keeps failing."""
    from changeloop.report.metrics import metrics

    return metrics(run.project, days)


def _imported(answer: Json) -> Iterator[str]:
    counts, used = answer["records"], answer["usage"]
    elsewhere = f", {counts['elsewhere']:,} counted for other changes" if counts["elsewhere"] else ""
    yield f"Read {text.count(counts['found'], 'record')}: {counts['new']:,} new{elsewhere}."
    yield f"{text.paint(answer['change'], 'bold')}  tokens {figures.tokens(used)}  cost {figures.cost(used)}"


@command(usage, "import", _imported)
def import_usage(
    run: Invocation,
    change_id: Annotated[str, typer.Argument(metavar="ID", help="The change that the tokens were spent on.")],
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Usage records, or folders of them.")],
) -> Json:
    """Import usage from Claude Code, Codex or OpenTelemetry. Importing twice changes nothing."""
    from changeloop.report.usage import import_usage

    return import_usage(run.project, change_id, [run.start / path for path in paths])
