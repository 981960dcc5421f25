"""A checkout's `index.lock`, held as a file with our own marker, so that only a lock of ours is ever removed."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from changeloop.errors import Refusal
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git
from changeloop.store import files

_MARKER = b"changeloop holds this lock. If it was killed, run `cl doctor`, and do not delete this file.\n"
_PATIENCE_SECONDS = 2  # an editor that polls git holds the lock for a moment


class IndexLock:
    """Callers hold the Land's or the change's lock, so a marked lock that they find was left by a killed cl."""

    def __init__(self, checkout: Path) -> None:
        self.checkout = checkout
        self._folder = git_folder(checkout) or checkout / ".git"
        self.path = self._folder / "index.lock"

    def __enter__(self) -> Self:
        self.take()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def take(self) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.is_ours() and not files.create_exclusively(self.path, _MARKER):
            if time.monotonic() > deadline:
                fix = "Let the git command there end. If none is running, delete that file."
                raise Refusal("index-locked", f"Another program holds {self.path}.", fix)
            time.sleep(0.05)

    def release(self) -> None:
        if self.is_ours():
            self.path.unlink()

    @contextmanager
    def editing(self) -> Iterator[Git]:
        """Git on a copy of the index, which takes the real one's place if all goes well."""
        real, copy = self._folder / "index", self._folder / "index.changeloop"
        copy.with_name(f"{copy.name}.lock").unlink(missing_ok=True)
        copy.unlink(missing_ok=True)
        try:
            with suppress(FileNotFoundError):
                shutil.copy2(real, copy)
            yield Git(self.checkout).with_index(copy)
            if copy.exists():
                os.replace(copy, real)
        finally:
            copy.unlink(missing_ok=True)

    def is_ours(self) -> bool:
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            return file.read(len(_MARKER)) == _MARKER
        return False
