"""The journal of a branch that is being moved: the plan, and the step that has begun.

It is written whole and durably before each step, and twice, so that one damaged copy loses nothing.
A Land across several repositories keeps a part for each of them in the same file.
"""

from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.errors import Refusal
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

# `planned`: nothing has moved. `files`: the checkout is changing. `ref`: the ref is moving. `done`: it has moved.
Step = Literal["planned", "files", "ref", "done"]

_LEAD = ""
_KEYS = ("ref", "old", "new", "checkout", "paths", "changes", "sequel")  # of a stored plan


class Plan(NamedTuple):
    ref: str
    old: str
    new: str
    checkout: str | None  # where the ref is checked out, relative to the repository's git folder
    paths: list[str]
    changes: list[str]
    follow_up: Json  # what is to be recorded once the ref has moved


class Journal:
    def __init__(self, path: Path, part: str = _LEAD) -> None:
        self.path = path
        self._part = part
        self._spare = path.parent / "spare" / path.name

    @classmethod
    def of_land(cls, project: Project) -> "Journal":
        return cls(project.state / "journal.json")

    @classmethod
    def of_sync(cls, project: Project, change_id: str) -> "Journal":
        return cls(project.state / "syncs" / f"{change_id}.json")

    def part(self, name: str) -> "Journal":
        return Journal(self.path, name)

    @property
    def is_open(self) -> bool:
        return self.path.exists()

    @property
    def step_begun(self) -> float:
        return min(path.stat().st_mtime for path in (self.path, self._spare) if path.exists())

    def begin(self, step: Step, plan: Plan) -> None:
        self._write(self._parts() | {self._part: {"step": step, **dict(zip(_KEYS, plan, strict=True))}})

    def read(self) -> tuple[Plan, Step] | None:
        part = self._parts().get(self._part)
        return (Plan(*(part[name] for name in _KEYS)), part["step"]) if part else None

    def put_back(self) -> None:
        """Note that nothing of this part has moved. The journal stays open while other parts may have."""
        parts = self._parts()
        if self._part != _LEAD:
            self._write({name: part for name, part in parts.items() if name != self._part})
        elif len(parts) > 1:
            self._write(parts | {_LEAD: parts[_LEAD] | {"step": "planned"}})
        else:
            self.close()

    def close(self) -> None:
        for path in (self.path, self._spare):
            path.unlink(missing_ok=True)

    def _write(self, parts: dict[str, Json]) -> None:
        for path in (self._spare, self.path):
            records.write(path, {"parts": parts}, durable=True)

    def _parts(self) -> dict[str, Json]:
        try:
            return _parts_in(self.path)
        except Damaged:
            if spare := _parts_in(self._spare):
                return spare
            raise


def being_landed(project: Project) -> list[str]:
    opened = Journal.of_land(project).read()
    return opened[0].changes if opened else []


def cut_short(message: str) -> Refusal:
    return Refusal("journal-open", message, "Run `{command}` or `cl land --abort`.", command="cl land --resume")


def _parts_in(path: Path) -> dict[str, Json]:
    record = records.read(path)
    parts: dict[str, Json] = record.get("parts", {}) if record else {}
    if record and not parts.get(_LEAD, {}).keys() >= {"step", *_KEYS}:
        raise Damaged(path, "its plan is incomplete")
    return parts
