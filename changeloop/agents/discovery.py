"""Finding the project from a hook. Starting git would take as long as all the rest, so git's own files are read."""

import os
from pathlib import Path

from changeloop.git.discovery import Location, common_folder, forget_inherited_repository, git_folder, is_usual
from changeloop.git.process import Git
from changeloop.store.project import Project


def project_around(folder: str) -> Project | None:
    """The nearest that uses changeloop: a submodule or a clone inside a sandbox is part of that sandbox."""
    start = Path(os.path.realpath(folder))
    for top in (start, *start.parents):
        own = git_folder(top) if os.path.exists(top / ".git") else None
        if own is None:
            continue
        common = common_folder(own)
        if not (common / "changeloop").is_dir() and not (top / "changeloop.yaml").exists():
            continue
        if is_usual(common):
            forget_inherited_repository(Git(top))
            return Project(Location(common, common.parent, top))
        return Project(top)
    return None
