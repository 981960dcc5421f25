"""`cl report`."""

import webbrowser
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from changeloop.change import registry
from changeloop.cli import text
from changeloop.cli.command import LOOKING, Days, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid
from changeloop.report.case import case_of
from changeloop.report.dashboard import dashboard_page
from changeloop.report.markdown import pull_request_body
from changeloop.report.review import review_page
from changeloop.store.codec import Omittable


class Report(NamedTuple):
    change: str | None
    file: Path | None
    markdown: Omittable[str] = None


def _view(report: Report) -> list[str]:
    if report.file:
        return [f"Wrote {text.harmless(str(report.file))}"]
    return (report.markdown or "").splitlines()


@command(root, "report", _view, LOOKING)
def report(
    run: Invocation,
    change_id: Annotated[
        str | None, typer.Argument(metavar="ID", help="The change. Without one, outside a sandbox: the dashboard.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it there.")] = None,
    show: Annotated[bool, typer.Option("--open", help="Show the page in a browser.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Give the body of a pull request instead.")] = False,
    days: Days = None,
) -> Report:
    """Write a change's review page, or the dashboard of all changes, as one HTML file."""
    if markdown and show:
        raise Invalid("usage", "`--open` shows a page, and `--markdown` makes none.", "Leave one of them out.")
    if change_id is None and not markdown and not registry.here(run.project):
        return _write_page(run, None, dashboard_page(run.project, days), out, show=show)
    if days:
        raise Invalid("usage", "`--days` is for the dashboard, not for one change.", "Leave it out.")
    case = case_of(run.project, change_id)
    change_id = case.status.change
    if markdown:
        body = pull_request_body(case.status)
        return Report(change_id, out and _write(run.start / out, body), body)
    return _write_page(run, change_id, review_page(run.project, case), out, show=show)


def _write_page(run: Invocation, change_id: str | None, page: str, out: Path | None, *, show: bool) -> Report:
    usual = run.project.state / "reports" / f"{change_id or '_dashboard'}.html"
    path = _write(run.start / out if out else usual, page)
    if show and not webbrowser.open(path.as_uri()):
        run.project.progress.tell("No browser was found. Open the file yourself, or set BROWSER.")
    return Report(change_id, path)


def _write(path: Path, content: str) -> Path:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    except OSError as error:
        raise Invalid("bad-out", f"{path} cannot be written: {error.strerror}.", "Name a file with `--out`.") from error
    return path.resolve()
