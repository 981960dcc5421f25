"""`cl land`: the lock, an open journal, the gate, and then the queue."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from changeloop.change import answer, delivery, proving, register, status, steps
from changeloop.change.assessment import Assessment, assess
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import refs
from changeloop.land import publish, sequel, together
from changeloop.land.queue import Queue
from changeloop.proof.bench import Bench
from changeloop.store import ledger
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import trash_root


def land(
    bench: Bench, change_ids: Sequence[str], *, message: str | None = None, dry_run: bool = False
) -> dict[str, Json | Refusal]:
    """An answer or a refusal for each change."""
    with turn(bench.project, () if dry_run else change_ids):
        return _land(bench.project, change_ids, Queue(bench, message=message, dry_run=dry_run))


def resume(project: Project) -> dict[str, Json | Refusal]:
    with project.lock("land", "another Land"):
        project.distrust_memos()
        opened = Journal.of_land(project).read()
        if not opened:
            return {}
        plan = opened[0]
        if _finish(project) or "undone" in plan.sequel:
            return {name: status.status(project, name) for name in plan.changes}
        return _land(project, plan.changes, Queue(Bench(project), message=plan.sequel.get("message"), dry_run=False))


def abort(project: Project) -> dict[str, Json | Refusal]:
    with project.lock("land", "another Land"):
        opened = Journal.of_land(project).read()
        if not opened:
            return {}
        plan = opened[0]
        if together.abort(project, *opened):
            project.tell(
                "The target had moved already, so the Land was finished. `cl land --undo ID` takes a change back."
            )
            sequel.finish(project, plan)
        else:
            project.tell("The Land was aborted.")
            if set(plan.paths).intersection(plan.sequel.get("given_up", ())):
                project.tell(
                    f"Edits to an adopted contract that are gone from your checkout are in {trash_root(project)}."
                )
            ledger.append(project, "abort", plan.changes[0], changes=plan.changes)
        return {name: status.status(project, name) for name in plan.changes}


def accepted(project: Project) -> list[str]:
    changes = (status.status_of(project, change, tolerant=True) for change in register.open_changes(project))
    return [change["change"] for change in changes if change["state"] in ("accepted", "landing")]


@contextmanager
def turn(project: Project, change_ids: Sequence[str]) -> Iterator[None]:
    """Hold the Land lock. A Land of these same changes that was cut short is finished first; any other is refused."""
    with project.lock("land", "another Land"):
        project.distrust_memos()
        if cut_short := being_landed(project):
            if set(cut_short).isdisjoint(change_ids):
                message = f"A Land of {listing(cut_short)} was cut short, and must be finished first."
                refusal = Refusal("journal-open", message, "Run `cl land --resume` or `cl land --abort`.")
                raise refusal.showing({"next": steps.finish_landing()})
            _finish(project)
        yield


def _finish(project: Project) -> bool:
    opened = Journal.of_land(project).read()
    if opened and together.resume(project, *opened):
        sequel.finish(project, opened[0])
        return True
    project.tell("The target has moved on since the Land was cut short, so that Land was rolled back.")
    return False


def _land(project: Project, change_ids: Sequence[str], queue: Queue) -> dict[str, Json | Refusal]:
    gated = []
    for change in [delivery.settled(project, register.load(project, name)) for name in dict.fromkeys(change_ids)]:
        try:
            if change.phase == "archived":
                queue.results[change.id] = answer.of_closed(change)
            elif change.delivery and change.delivery["pushed"]:
                fix = (
                    f"Have its pull request merged, or take it back with `cl change abandon {change.id}` and `restore`."
                )
                raise Refusal("delivered", f"{change.id} waits in a pull request, and would land twice.", fix)
            else:
                gated.append(gate(project, change.id))
        except Refusal as refusal:
            queue.results[change.id] = refusal
    if gated:
        refs.identity(project.git)
    for (target, _), batch in groupby(sorted(gated, key=_destination), _destination):
        publish.checkout_of(project, refs.branch_ref(target))
        queue.land(list(batch))
    return {name: queue.results[name] for name in change_ids}


def _destination(gated: Assessment) -> tuple[str, str]:
    return gated.position.change.target, repr(gated.position.change.linked)


def gate(project: Project, change_id: str) -> Assessment:
    bench = Bench(project)
    assessment = assess(bench, proving.workable(project, change_id))
    if assessment.state == "accepted":
        return assessment
    described = answer.describe(bench, assessment)
    if assessment.problems:
        raise Invalid.of("invalid-contract", assessment.problems).showing(described)
    if assessment.state != "proven":
        raise proving.not_proven(assessment).showing(described)
    message = f"Nobody has accepted {change_id} as it is now, at the level `{assessment.least_level}` or above."
    raise Refusal("not-accepted", message, f"A person runs `cl accept {change_id}`.").showing(described)
