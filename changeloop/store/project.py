"""One repository, with the stores that cl keeps for it."""

from pathlib import Path

from changeloop.git.discovery import Location, locate
from changeloop.git.process import Git
from changeloop.store.cache import Cache
from changeloop.store.locks import Locks
from changeloop.store.own_refs import OwnRefs


class Progress:
    """Where the lower layers say what they are doing. This one shows nothing; the command line brings its own."""

    def __init__(self) -> None:
        self.notes: list[str] = []

    def tell(self, note: str) -> None:
        """Say something in the command's answer, however that turns out."""
        self.notes.append(note)

    def note(self, text: str) -> None: ...

    def started(self, label: str, why: str, expected: float) -> None:
        """`expected` is in seconds, and zero if it is not known."""

    def update(self, label: str, detail: str) -> None:
        """How far something is that has started."""

    def waiting(self) -> None:
        """Called several times a second while checks run."""

    def finished(self, label: str, status: str, seconds: float) -> None: ...


class Project:
    def __init__(self, start: Path | Location, progress: Progress | None = None) -> None:
        self.common, self.home, self.here = start if isinstance(start, Location) else locate(start)
        self.git = Git(self.home, {"GIT_DIR": str(self.common)} if self.home == self.common else None)
        self.git_here = Git(self.here) if self.here else self.git
        self.state = self.common / "changeloop"
        self.progress = progress or Progress()
        self.cache = Cache(self.state / "cache")
        self.locks = Locks(self.state / "locks", self.progress.note)
        self.refs = OwnRefs(self.git, self.common, self.locks)
