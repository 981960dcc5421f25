"""`cl status`."""

from typing import Annotated

import typer

from changeloop.change import status as states
from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.cli import views
from changeloop.cli import watch as watching
from changeloop.cli.command import EVERY_DAY, ChangeId, command, root
from changeloop.cli.invocation import Invocation

Watch = Annotated[bool, typer.Option("--watch", help="Keep the view up to date, until Ctrl-C.")]


@command(root, "status", views.status, EVERY_DAY)
def status(run: Invocation, change_id: ChangeId = None, watch: Watch = False) -> ChangeStatus | ChangeList:
    """Show a change's state and next step, or a table of all open changes. Runs no check."""
    if watch:
        return watching.watch_status(run, change_id)
    return states.status(run.project, change_id)
