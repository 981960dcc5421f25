"""Commands for teams: deliver, verify, and sharing receipts."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change.branches import current_config
from changeloop.cli import text, views
from changeloop.cli.commands import TEAMS, ChangeId, Jobs, command, root
from changeloop.cli.invocation import Invocation
from changeloop.cli.receipts import receipts
from changeloop.proof.bench import Bench
from changeloop.store.records import Json

Remote = Annotated[str | None, typer.Option(metavar="NAME", help="The git remote. Default: the only one, or origin.")]


@command(root, "deliver", views.change, TEAMS)
def deliver(
    run: Invocation,
    change_id: ChangeId = None,
    remote: Remote = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="The commit message.")] = None,
    jobs: Jobs = None,
) -> Json:
    """Prove an accepted change against the remote's target, push it as a branch and open a pull request."""
    from changeloop.teams.deliver import deliver

    return deliver(Bench(run.project, jobs=jobs), change_id, to=remote, message=message)


def _verified(answer: Json) -> Iterator[str]:
    for row in answer["commits"]:
        verdict = text.word("fail" if row["error"] else "ok")
        yield f"{verdict}  {row['commit'][:10]}  {text.one_line(row['subject'], 80)}"
        yield from views.results(row)
        yield from text.indented(row["error"]["message"], "  ") if row["error"] else ()
    yield from [] if answer["commits"] else ["The range holds no commit."]


@command(root, "verify", _verified, TEAMS)
def verify(
    run: Invocation,
    revisions: Annotated[str, typer.Argument(metavar="RANGE", help="Such as origin/main..HEAD.")],
    remote: Remote = None,
    fetch: Annotated[bool, typer.Option(help="Fetch shared receipts, if the target lists signers.")] = True,
    jobs: Jobs = None,
) -> Json:
    """For CI: judge every change in a range again, and report code with no change behind it."""
    from changeloop.teams.verify import verify

    return verify(run.project, revisions, remote=remote, fetch=fetch, jobs=jobs)


@command(receipts, "push", lambda answer: [f"Pushed {text.count(answer['pushed'], 'receipt')} to {answer['remote']}."])
def push(run: Invocation, remote: Remote = None) -> Json:
    """Sign your receipts with your SSH key, and share them with their logs on a git remote."""
    from changeloop.teams import sharing

    return sharing.push(run.project, current_config(run.project), remote)


@command(
    receipts, "pull", lambda answer: [f"Pulled {text.count(answer['pulled'], 'receipt')} from {answer['remote']}."]
)
def pull(run: Invocation, remote: Remote = None) -> Json:
    """Take in the shared receipts that a listed key has signed."""
    from changeloop.teams import sharing

    return sharing.pull(run.project, current_config(run.project), remote)
