"""`cl deliver`."""

from changeloop.change import registry
from changeloop.change.answers import ChangeStatus
from changeloop.cli import views
from changeloop.cli.command import TEAMS, ChangeId, Jobs, Message, Remote, command, root
from changeloop.cli.invocation import Invocation
from changeloop.driving import processes
from changeloop.proof.scheduler import Scheduler
from changeloop.teams import deliver as delivering


@command(root, "deliver", views.change, TEAMS)
def deliver(
    run: Invocation, change_id: ChangeId = None, remote: Remote = None, message: Message = None, jobs: Jobs = None
) -> ChangeStatus:
    """Prove an accepted change against the remote's target, push it as a branch and open a pull request."""
    processes.refuse_if_driven(run.project, f"cl deliver {registry.load(run.project, change_id).id}")
    return delivering.deliver(Scheduler(run.project, jobs=jobs), change_id, to=remote, message=message)
