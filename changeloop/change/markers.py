"""The marker of each open change, which the hook can list without reading any record."""

import os
from contextlib import suppress

from changeloop.store.project import Project


def open_ids(project: Project) -> set[str]:
    folder = project.state / "open"
    return set(os.listdir(folder)) if folder.is_dir() else set()


def borrowing(project: Project) -> list[str]:
    """The changes whose sandbox is not named after them. Only their markers have any text."""
    found = []
    for name in sorted(open_ids(project)):
        with suppress(FileNotFoundError):
            found += [name] if (project.state / "open" / name).stat().st_size else []
    return found
