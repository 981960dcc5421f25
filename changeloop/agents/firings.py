"""When a host last ran each of its hooks in this clone. A hook that is not trusted yet is off, and no host says so."""

from contextlib import suppress
from pathlib import Path

from changeloop.agents.events import START, STOP, TOOL
from changeloop.store.project import Project


def note(project: Project, host: str, moment: str) -> None:
    """This comes before every tool call, so it only sets the time of an empty file."""
    marker = _marker(project, host, moment)
    with suppress(OSError):  # the hook answers all the same
        if not marker.parent.exists():
            marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()


def last(project: Project, host: str) -> dict[str, float]:
    markers = {moment: _marker(project, host, moment) for moment in (TOOL, START, STOP)}
    return {moment: marker.stat().st_mtime for moment, marker in markers.items() if marker.exists()}


def forget(project: Project, host: str) -> None:
    for moment in last(project, host):
        _marker(project, host, moment).unlink(missing_ok=True)


def _marker(project: Project, host: str, moment: str) -> Path:
    return project.state / "hook-firings" / f"{host}.{moment}"
