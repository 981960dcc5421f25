"""`cl verify`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.cli import text, views
from changeloop.cli.command import TEAMS, Jobs, Remote, command, root
from changeloop.cli.invocation import Invocation
from changeloop.teams import verify as verifying


def _verified(answer: verifying.Verified) -> Iterator[str]:
    for row in answer.commits:
        yield f"{text.word('fail' if row.error else 'ok')}  {row.commit[:10]}  {text.one_line(row.subject, 80)}"
        yield from views.evidence(row.checks, row.claims, row.findings)
        if row.acceptance:
            yield f"  accepted {row.acceptance}"
        if row.error:
            yield from text.indented(row.error.message, "  ")
    if not answer.commits:
        yield "The range contains no commit."


@command(root, "verify", _verified, TEAMS)
def verify(
    run: Invocation,
    revisions: Annotated[str, typer.Argument(metavar="RANGE", help="Such as origin/main..HEAD.")],
    remote: Remote = None,
    fetch: Annotated[bool, typer.Option(help="Fetch shared receipts, if the target lists signers.")] = True,
    jobs: Jobs = None,
) -> verifying.Verified:
    """For CI: judge every change in a range again, and report code with no change behind it."""
    return verifying.verify(run.project, revisions, remote=remote, fetch=fetch, jobs=jobs)
