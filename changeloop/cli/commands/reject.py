"""`cl reject`."""

from typing import Annotated

import typer

from changeloop.change import deciding, status
from changeloop.change.answers import ChangeStatus
from changeloop.cli import person as asking
from changeloop.cli import text, views
from changeloop.cli.command import A_CHANGE, ChangeId, Yes, command, root
from changeloop.cli.invocation import Invocation

Reason = Annotated[str, typer.Option("--reason", "--why", help="What should change, for the agent.")]


@command(root, "reject", views.change, A_CHANGE)
def reject(run: Invocation, change_id: ChangeId = None, reason: Reason = "", yes: Yes = False) -> ChangeStatus:
    """Send a change back. It stays blocked until the work itself changes."""
    seen, described = deciding.look(run.project, change_id)
    person = asking.present(run, f"cl reject {seen.id}", yes=yes)
    asking.confirm(person, f"Reject {seen.id}?", lambda: views.change(text.harmless(described)))
    reason = reason or ("" if yes else asking.ask("What should change?")) or "No reason was given."
    deciding.reject(run.project, seen, person, reason)
    return status.of_named(run.project, seen.id)
