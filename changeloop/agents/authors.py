"""Which of a host's conversations have written in a sandbox, so that none is sent back to another's change."""

from pathlib import Path

from changeloop.store import records, work
from changeloop.store.project import Project


def note(project: Project, change_id: str, session: str) -> None:
    marker = _marker(project, change_id, session)
    if not marker.exists():
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def may_be_of(project: Project, change_id: str, session: str) -> bool:
    """A change in which no agent has written yet could be anyone's."""
    marker = _marker(project, change_id, session)
    return marker.exists() or not marker.parent.exists()


def _marker(project: Project, change_id: str, session: str) -> Path:
    return work.folder(project, change_id) / "authors" / records.digest(session)[:16]
