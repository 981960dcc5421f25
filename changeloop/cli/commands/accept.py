"""`cl accept`."""

from collections.abc import Iterator

from changeloop.change import registry, status
from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.cli import views
from changeloop.cli.acceptance import awaits_a_person, offer_acceptance
from changeloop.cli.command import EVERY_DAY, ChangeId, Yes, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal


def _accepted(answer: ChangeStatus | ChangeList) -> Iterator[str]:
    if isinstance(answer, ChangeList) and not answer.changes:
        return iter(["No change waits for acceptance."])
    return views.status(answer)


@command(root, "accept", _accepted, EVERY_DAY)
def accept(run: Invocation, change_id: ChangeId = None, yes: Yes = False) -> ChangeStatus | ChangeList:
    """Read the evidence and accept a proven change. Outside a sandbox and without ID, walk through them all."""
    project = run.project
    if change_id is not None or registry.here(project):
        return offer_acceptance(run, change_id, yes=yes)
    waiting = [each.change for each in status.of_all(project).changes if awaits_a_person(each, yes=yes)]
    for name in waiting:
        try:
            offer_acceptance(run, name, yes=yes)
        except Refusal as refusal:
            if refusal.code != "declined":
                raise
    return ChangeList([status.of_named(project, name) for name in waiting])
