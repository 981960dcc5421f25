"""`cl status`: the state of one change or of all, from what is there already. It runs no check."""

import time

from changeloop.change import answer, delivery, overlap, register, steps
from changeloop.change.assessment import assess
from changeloop.change.position import position_of
from changeloop.change.register import Change
from changeloop.errors import Invalid, Refusal
from changeloop.proof.bench import Bench
from changeloop.proof.findings import Finding
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project
from changeloop.store.records import Json

_WAYS_OUT = {
    "sandbox-missing": "cl change restore {}",
    "sync-open": "cl change sync {}",
    "change-half-made": "cl change new {}",
}


def status(project: Project, change_id: str | None) -> Json:
    if change_id is None and not register.here(project):
        changes = [status_of(project, change, tolerant=True) for change in register.open_changes(project)]
        return {"changes": changes, "next": steps.finish_landing() if Journal.of_land(project).is_open else None}
    return status_of(project, register.load(project, change_id))


def status_of(project: Project, change: Change, *, tolerant: bool = False) -> Json:
    """A broken sandbox is a state to report. So is a broken policy, where other changes are to be shown too."""
    if change.id in being_landed(project):
        return answer.bare(change, "landing", change.sandbox_path) | {"next": steps.finish_landing()}
    change = delivery.settled(project, change)
    if change.phase in ("archived", "abandoned"):
        return answer.of_closed(change)
    started = time.time_ns()
    try:
        position = position_of(project, register.load_open(project, change.id))
    except Refusal as refusal:
        if isinstance(refusal, Invalid) and not tolerant:
            raise
        return _of_broken(change, refusal)
    bench = Bench(project)
    described = answer.describe(bench, assess(bench, position))
    described["findings"] += map(answer.finding, overlap.findings_of(project, position, started))
    return described


def _of_broken(change: Change, refusal: Refusal) -> Json:
    way_out = (
        "cl change restore {}"
        if change.phase == "opening" and change.ending
        else _WAYS_OUT.get(refusal.code, "cl doctor")
    )
    return answer.bare(change, "building", change.sandbox_path) | {
        "findings": [answer.finding(Finding(refusal.code, "", refusal.message, refusal.fix))],
        "next": steps.step("agent", refusal.fix, way_out.format(change.id)),
    }
