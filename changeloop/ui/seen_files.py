"""The files that a person has marked as seen. A mark is for one version, so it lapses when the file changes."""

from changeloop.change.position import Position
from changeloop.store import records, work
from changeloop.store.project import Project

_TOPIC = "seen-files"


def version_of(position: Position, path: str) -> str:
    return records.digest(position.diff.get(path))[:16]


def marks(project: Project, change_id: str) -> dict[str, str]:
    return work.recall(project, change_id, _TOPIC)


def mark(project: Project, change_id: str, key: str, version: str | None) -> None:
    with project.locks.hold(_TOPIC):
        work.note(project, change_id, _TOPIC, marks(project, change_id) | {key: version})
