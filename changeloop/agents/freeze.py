"""The freeze: while it lasts, the guard denies everything but reading."""

from pathlib import Path
from typing import NamedTuple

from changeloop.store import ledger, records
from changeloop.store.project import Project
from changeloop.store.records import Damaged


class Freeze(NamedTuple):
    why: str
    time: str | None


def freeze(project: Project, why: str) -> Freeze:
    """Freezing again keeps the first reason, so that a timer adds nothing to the ledger."""
    if earlier := frozen(project):
        return earlier
    new = Freeze(why, records.now())
    records.write(_file(project), new._asdict(), durable=True)
    ledger.append(project, "freeze", why=why)
    return new


def frozen(project: Project) -> Freeze | None:
    try:
        record = records.read(_file(project))
    except Damaged:
        return Freeze("The record of the freeze is damaged.", None)
    return Freeze(record.get("why", ""), record.get("time")) if record else None


def lift(project: Project, by: str, level: str) -> None:
    ledger.append(project, "lift", by=by, level=level)
    _file(project).unlink(missing_ok=True)


def _file(project: Project) -> Path:
    return project.state / "freeze.json"
