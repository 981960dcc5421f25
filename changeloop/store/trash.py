"""Where files go before cl removes or overwrites them."""

import os
import shutil
import time
from pathlib import Path

from changeloop.store.project import Project


class Trash:
    """One folder of the trash, made when the first file arrives."""

    def __init__(self, project: Project, label: str) -> None:
        self.folder = trash_root(project) / f"{time.strftime('%Y%m%d-%H%M%S')}-{label}-{os.urandom(2).hex()}"

    def take(self, source: Path, name: str) -> None:
        shutil.move(source, self._place(name))

    def copy(self, source: Path, name: str) -> None:
        shutil.copy2(source, self._place(name))

    def keep(self, content: bytes, name: str) -> None:
        self._place(name).write_bytes(content)

    @property
    def used(self) -> bool:
        return self.folder.exists()

    def _place(self, name: str) -> Path:
        place = self.folder / name
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def trash_root(project: Project) -> Path:
    return project.state / "trash"
