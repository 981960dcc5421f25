"""The journal of a branch that is being moved: one line with the plan, then one for each step that begins."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.store import records
from changeloop.store.files import write_atomically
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

    @classmethod
    def of_land(cls, project: Project) -> "Journal":
        return cls(project.state / "journal.jsonl")

    @classmethod
    def of_sync(cls, project: Project, change_id: str) -> "Journal":
        return cls(project.state / "syncs" / f"{change_id}.jsonl")

    @property
    def is_open(self) -> bool:
        return self.path.exists()

    def open(self, plan: Plan) -> None:
        write_atomically(self.path, _line(plan._asdict()) + _line({"step": "planned"}), durable=True)

    def begin(self, step: Step) -> None:
        with self.path.open("ab") as file:
            file.write(b"\n" + _line({"step": step}))  # the first newline ends a torn line
            file.flush()
            os.fsync(file.fileno())

    def read(self) -> tuple[Plan, Step] | None:
        """The plan and the last step that began. A step whose line is torn never began."""
        try:
            first, _, rest = self.path.read_bytes().partition(b"\n")
        except FileNotFoundError:
            return None
        record = records.parse(first, self.path)
        if not record.keys() >= set(Plan._fields):
            raise Damaged(self.path, "its plan is incomplete")
        step: Step = "planned"
        for line in rest.splitlines():
            with suppress(Damaged):
                step = records.parse(line, self.path).get("step", step)
        return Plan(*(record[name] for name in Plan._fields)), step

    def close(self) -> None:
        self.path.unlink(missing_ok=True)


def _line(record: Json) -> bytes:
    return records.canonical({"version": records.FORMAT, **record}) + b"\n"
