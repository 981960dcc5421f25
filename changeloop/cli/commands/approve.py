"""`cl approve`."""

from changeloop.change import deciding, status
from changeloop.change.answers import ChangeStatus
from changeloop.change.decisions import BY_POLICY
from changeloop.cli import person as asking
from changeloop.cli import screens, views
from changeloop.cli.command import A_CHANGE, ChangeId, Yes, command, root
from changeloop.cli.invocation import Invocation


@command(root, "approve", views.change, A_CHANGE)
def approve(run: Invocation, change_id: ChangeId = None, yes: Yes = False) -> ChangeStatus:
    """Approve a change's contract, and so pin it. High risk needs this."""
    seen, described = deciding.look(run.project, change_id, "valid")
    if described.error:
        return described
    level = deciding.level_of_tier(seen)
    if level == "none" and not yes and not asking.is_at_terminal():
        person = BY_POLICY
    else:
        person = asking.present(run, f"cl approve {seen.id}", yes=yes, least=level)
        question = f"Approve the contract of {seen.id}?"
        asking.confirm(person, question, lambda: screens.contract(run.project, seen, described))
    deciding.approve(run.project, seen, person)
    return status.of_named(run.project, seen.id)
