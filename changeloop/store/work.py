"""Small notes about one change that save work or explain it. Losing one costs time, never a result."""

from contextlib import suppress
from pathlib import Path

from changeloop.store import records
from changeloop.store.codec import Value, from_json, to_json
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json


def folder(project: Project, owner: str) -> Path:
    return project.state / "work" / owner


def recall(project: Project, owner: str, topic: str) -> Json:
    with suppress(Damaged):
        note = records.read(folder(project, owner) / f"{topic}.json")
        if note and records.is_sealed(f"{owner} {topic}", note):
            facts: Json = note["facts"]
            return facts
    return {}


def recall_as(kind: type[Value], project: Project, owner: str, topic: str) -> Value:
    """For a NamedTuple whose fields all have defaults."""
    return from_json(kind, recall(project, owner, topic))


def note(project: Project, owner: str, topic: str, facts: object) -> None:
    sealed = records.sealed(f"{owner} {topic}", {"facts": to_json(facts)})
    records.write(folder(project, owner) / f"{topic}.json", sealed)
