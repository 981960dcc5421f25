"""The journal of a branch that is being moved: the plan, and the step that has begun.

It is written whole and durably before each step, and twice, so that one damaged copy loses nothing.
"""

from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

# `planned`: nothing has moved. `files`: the checkout is changing. `ref`: the ref is moving. `done`: it has moved.
Step = Literal["planned", "files", "ref", "done"]


class Plan(NamedTuple):
    ref: str
    old: str
    new: str
    checkout: str | None  # where the ref is checked out, relative to the repository's git folder
    paths: list[str]
    changes: list[str]
    sequel: Json  # what is to be recorded once the ref has moved


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._spare = path.parent / "spare" / path.name

    @classmethod
    def of_land(cls, project: Project) -> "Journal":
        return cls(project.state / "journal.json")

    @classmethod
    def of_sync(cls, project: Project, change_id: str) -> "Journal":
        return cls(project.state / "syncs" / f"{change_id}.json")

    @property
    def is_open(self) -> bool:
        return self.path.exists()

    def begin(self, step: Step, plan: Plan) -> None:
        for path in (self._spare, self.path):
            records.write(path, {"step": step, **plan._asdict()}, durable=True)

    def read(self) -> tuple[Plan, Step] | None:
        try:
            return _read(self.path)
        except Damaged:
            if spare := _read(self._spare):
                return spare
            raise

    def close(self) -> None:
        for path in (self.path, self._spare):
            path.unlink(missing_ok=True)


def _read(path: Path) -> tuple[Plan, Step] | None:
    record = records.read(path)
    if record and not record.keys() >= {"step", *Plan._fields}:
        raise Damaged(path, "its plan is incomplete")
    return (Plan(*(record[name] for name in Plan._fields)), record["step"]) if record else None
