"""`cl status`: the state of one change or of all, from what is there already. It runs no check."""

import time

from changeloop.change import delivery, describe, overlap, registry, runs, steps
from changeloop.change.answers import ChangeList, ChangeStatus, FindingResult, Step
from changeloop.change.evaluation import evaluate
from changeloop.change.position import position_of
from changeloop.change.record import Change
from changeloop.errors import Invalid, Refusal
from changeloop.proof.scheduler import Scheduler
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project

_AGENT_CAN_FIX = ("sandbox-missing", "sync-open", "change-half-made", "take-open")


def status(project: Project, change_id: str | None) -> ChangeStatus | ChangeList:
    if change_id is None and not registry.here(project):
        return of_all(project)
    return of_named(project, change_id)


def of_all(project: Project) -> ChangeList:
    changes = [status_of(project, change, tolerant=True) for change in registry.open_changes(project)]
    return ChangeList(changes, steps.FINISH_LANDING if Journal.of_land(project).is_open else None)


def of_named(project: Project, change_id: str | None) -> ChangeStatus:
    return status_of(project, registry.load(project, change_id))


def status_of(project: Project, change: Change, *, tolerant: bool = False) -> ChangeStatus:
    """A broken sandbox is a state to report. So is a broken policy, where other changes are to be shown too."""
    if change.id in being_landed(project):
        return describe.being_landed(change)
    change = delivery.settled(project, change)
    if change.phase in ("archived", "abandoned"):
        return describe.closed(change)._replace(attempts=runs.as_they_stand(project, change.id) or None)
    started = time.time_ns()
    try:
        position = position_of(project, registry.load_open(project, change.id))
    except Refusal as refusal:
        if isinstance(refusal, Invalid) and not tolerant:
            raise
        return _of_broken(change, refusal)
    scheduler = Scheduler(project)
    described = describe.describe(scheduler, evaluate(scheduler, position))
    overlaps = map(describe.finding_result, overlap.findings_of(project, position, started))
    return described._replace(findings=[*described.findings, *overlaps])


def refused(project: Project, change_id: str | None, refusal: Refusal) -> ChangeStatus:
    """The change as it stands, with the refusal as its error."""
    if isinstance(refusal.answer, ChangeStatus):
        return refusal.answer._replace(error=refusal.error)
    described = status_of(project, registry.load(project, change_id), tolerant=True)
    return described._replace(next=steps.after(refusal), error=refusal.error)


def _of_broken(change: Change, refusal: Refusal) -> ChangeStatus:
    command = refusal.command if refusal.code in _AGENT_CAN_FIX else "cl doctor"
    finding = FindingResult(refusal.code, refusal.code, True, refusal.message, refusal.fix)
    return describe.unjudged(change, "building")._replace(findings=[finding], next=Step("agent", refusal.fix, command))
