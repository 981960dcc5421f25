"""The freeze: while it holds, the guard denies everything but reading."""

from pathlib import Path

from changeloop.store import ledger, records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json


def freeze(project: Project, why: str) -> Json:
    """Freezing again keeps the first reason, so that a timer adds nothing to the ledger."""
    if standing := frozen(project):
        return standing
    record = {"why": why, "time": records.now()}
    records.write(_file(project), record, durable=True)
    ledger.append(project, "freeze", why=why)
    return record


def frozen(project: Project) -> Json | None:
    try:
        record = records.read(_file(project))
    except Damaged:
        return {"why": "The record of the freeze is damaged.", "time": None}
    return record and {"why": record.get("why", ""), "time": record.get("time")}


def lift(project: Project, by: str, level: str) -> None:
    ledger.append(project, "lift", by=by, level=level)
    _file(project).unlink(missing_ok=True)


def _file(project: Project) -> Path:
    return project.state / "freeze.json"
