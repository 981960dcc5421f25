"""`cl doctor`: find and explain each broken state, and repair the safe ones."""

from collections.abc import Callable, Iterator

from changeloop.agents import freeze, pins
from changeloop.errors import Refusal, listing
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.upkeep import check_health, state_health
from changeloop.upkeep.diagnosis import Diagnosis

_Examination = Callable[[Project], Iterator[Diagnosis]]


def doctor(project: Project, *, fix: bool, freeze_on_drift: bool = False) -> Json:
    rows = [
        _treated(found, fix)
        for examine in (*state_health.EXAMINATIONS, *check_health.EXAMINATIONS, _hooks)
        for found in _findings(project, examine)
    ]
    drift = [row["message"] for row in rows if row["code"] == "hook-drift"]
    if drift and freeze_on_drift and not freeze.frozen(project):
        freeze.freeze(project, drift[0])
        project.tell("Agents are frozen now, until a person runs `cl freeze --lift`.")
    if broken := [row for row in rows if row["level"] == "problem" and not row["fixed"]]:
        advice = "Run `cl doctor --fix`." if any(row["fixable"] for row in broken) and not fix else broken[0]["fix"]
        raise Refusal("unwell", f"Not in order: {listing(row['code'] for row in broken)}.", advice).showing(
            {"findings": rows}
        )
    return {"findings": rows}


def _findings(project: Project, examine: _Examination) -> Iterator[Diagnosis]:
    try:
        yield from examine(project)
    except Refusal as refusal:
        yield Diagnosis(refusal.code, refusal.message, refusal.fix)


def _treated(found: Diagnosis, fix: bool) -> Json:
    row = {"code": found.code, "level": found.level, "message": found.message, "fix": found.fix}
    row_facts = {"fixable": bool(found.repair), "fixed": False}
    if fix and found.repair:
        try:
            found.repair()
        except Refusal as refusal:
            return row | row_facts | {"fix": f"The repair failed: {refusal.message} {refusal.fix}"}
        row_facts["fixed"] = True
    return row | row_facts


def _hooks(project: Project) -> Iterator[Diagnosis]:
    for message in pins.drift(project):
        yield Diagnosis(
            "hook-drift",
            message,
            "If you did not make that edit, find out who did. `cl agent install HOST` writes it anew.",
        )
    if freeze.frozen(project):
        yield Diagnosis("frozen", "Agents are frozen.", "A person lifts that with `cl freeze --lift`.", "warning")
