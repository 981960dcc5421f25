"""Finding the project from a hook. Starting git would take as long as all the rest, so git's own files are read."""

import os
from pathlib import Path
from typing import Any

from changeloop.git.discovery import git_folder
from changeloop.store.project import Project


class FoundProject(Project):
    """Knows its folders at once, and becomes a whole project when something asks for more."""

    def __init__(self, common: Path, here: Path) -> None:
        self.common, self.home, self.here = common, common.parent, here
        self.state = common / "changeloop"

    def __getattr__(self, name: str) -> Any:
        Project.__init__(self, self.here or self.home)
        return object.__getattribute__(self, name)


def project_around(folder: str) -> Project | None:
    """The nearest that uses changeloop: a submodule or a clone inside a sandbox is part of that sandbox."""
    start = Path(os.path.realpath(folder))
    for top in (start, *start.parents):
        own = git_folder(top) if os.path.exists(top / ".git") else None
        if own is None:
            continue
        pointer = own / "commondir"
        common = (own / os.fsdecode(pointer.read_bytes()).rstrip("\r\n") if pointer.exists() else own).resolve()
        if (common / "changeloop").is_dir() or (top / "changeloop.yaml").exists():
            return FoundProject(common, top) if common.name == ".git" else Project(top)
    return None
