"""`cl land`: the lock, an open journal, the gate, and then the queue."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from changeloop.change import advice, delivery, describe, gate, proving, registry, stacks, status
from changeloop.change.answers import ChangeStatus
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.record import Change
from changeloop.errors import Refusal, listing
from changeloop.git import refs
from changeloop.land import finalize, messages, publish, publish_many
from changeloop.land.follow_up import follow_up_of
from changeloop.land.publishers import DryRun, ToTarget
from changeloop.land.queue import Queue
from changeloop.proof.scheduler import Scheduler
from changeloop.store import ledger
from changeloop.store.journal import Journal, being_landed, cut_short
from changeloop.store.project import Project
from changeloop.store.trash import trash_root


def land(
    scheduler: Scheduler,
    change_ids: Sequence[str],
    *,
    message: str | None = None,
    dry_run: bool = False,
    vet: Callable[[Evaluation], None] | None = None,
) -> list[ChangeStatus]:
    """A change that did not land has an `error`. `vet` sees each that passed the gate, and may refuse them all."""
    project = scheduler.project
    publisher = DryRun(project) if dry_run else ToTarget(project, message)
    with turn(project, () if dry_run else change_ids):
        return _land(project, change_ids, Queue(scheduler, publisher, dry_run=dry_run), vet)


def resume(project: Project) -> list[ChangeStatus]:
    with project.locks.hold("land", "Waiting for another Land."):
        project.cache.distrust()
        opened = Journal.of_land(project).read()
        if not opened:
            return []
        plan, follow_up = opened[0], follow_up_of(opened[0])
        if _finish(project) or follow_up.undone:
            return [status.of_named(project, name) for name in plan.changes]
        return _land(project, plan.changes, Queue(Scheduler(project), ToTarget(project, follow_up.message)))


def abort(project: Project) -> list[ChangeStatus]:
    with project.locks.hold("land", "Waiting for another Land."):
        opened = Journal.of_land(project).read()
        if not opened:
            return []
        plan, tell = opened[0], project.progress.tell
        if publish_many.abort(project, *opened):
            tell("The target had moved already, so the Land was finished. `cl land --undo ID` takes a change back.")
            finalize.finish(project, plan)
        else:
            tell("The Land was aborted.")
            if set(plan.paths).intersection(follow_up_of(plan).given_up):
                tell(f"Edits to an adopted contract that are gone from your checkout are in {trash_root(project)}.")
            ledger.append(project, "abort", plan.changes[0], changes=plan.changes)
        return [status.of_named(project, name) for name in plan.changes]


def accepted(project: Project) -> list[str]:
    """Less those that wait for a parent that is not."""
    every = {each.change: each.state in ("accepted", "landing") for each in status.of_all(project).changes}
    ready = []
    for name in filter(every.get, every):
        below = stacks.ancestors(project, registry.load(project, name))
        if waiting := [parent for parent in below if not every.get(parent, True)]:
            project.progress.tell(f"{name} is accepted, and waits for {waiting[-1]}.")
        else:
            ready.append(name)
    return ready


@contextmanager
def turn(project: Project, change_ids: Sequence[str]) -> Iterator[None]:
    """Hold the Land lock. A Land of these same changes that was cut short is finished first; any other is refused."""
    with project.locks.hold("land", "Waiting for another Land."):
        project.cache.distrust()
        if unfinished := being_landed(project):
            if set(unfinished).isdisjoint(change_ids):
                raise cut_short(f"A Land of {listing(unfinished)} was cut short, and must be finished first.")
            _finish(project)
        yield


def admit(project: Project, change_id: str) -> Evaluation | ChangeStatus:
    """The evaluation of a change that may land, or else its status, with the obstacle as its error."""
    stacks.refuse_dead_end(project, registry.load(project, change_id))
    scheduler = Scheduler(project)
    evaluation = evaluate(scheduler, proving.workable(project, change_id))
    if error := gate.obstacle(evaluation):
        return describe.describe(scheduler, evaluation)._replace(error=error)
    return evaluation


def _finish(project: Project) -> bool:
    opened = Journal.of_land(project).read()
    if opened and publish_many.resume(project, *opened):
        finalize.finish(project, opened[0])
        return True
    project.progress.tell("The target has moved on since the Land was cut short, so that Land was rolled back.")
    return False


def _land(
    project: Project, change_ids: Sequence[str], queue: Queue, vet: Callable[[Evaluation], None] | None = None
) -> list[ChangeStatus]:
    changes = [delivery.settled(project, registry.load(project, name)) for name in dict.fromkeys(change_ids)]
    looked_at = [_admit_locally(project, change) for change in changes]
    admitted = [each for each in looked_at if isinstance(each, Evaluation)]
    if vet:
        for each in admitted:
            vet(each)
    if admitted:
        refs.identity(project.git)
    for (target, _), batch in groupby(sorted(admitted, key=_destination), _destination):
        publish.checkout_of(project, refs.branch_ref(target))
        gated = list(batch)
        unrun = advice.on_pre_commit(messages.git_of(project, target), gated[0].position.policy)
        for note in (*advice.on_upstream(project, target), *unrun):
            project.progress.tell(note)
        queue.land(gated)
    return [queue.results[each.id] if isinstance(each, Evaluation) else each for each in looked_at]


def _admit_locally(project: Project, change: Change) -> Evaluation | ChangeStatus:
    if change.phase == "archived":
        return describe.closed(change)
    try:
        if change.delivery and change.delivery.pushed:
            message = f"{change.id} waits in a pull request, and would land twice."
            fix = "Have its pull request merged, or take it back with `{command}` and `restore`."
            raise Refusal("delivered", message, fix, command=f"cl change abandon {change.id}")
        return admit(project, change.id)
    except Refusal as refusal:
        return status.refused(project, change.id, refusal)


def _destination(admitted: Evaluation) -> tuple[str, str]:
    return admitted.position.change.target, repr(admitted.position.change.linked)
