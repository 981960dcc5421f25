"""Which checks each `cl prove` is running now, for other processes to show."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from changeloop.change.answers import Running
from changeloop.store import records
from changeloop.store.codec import Mismatch, from_json, to_json
from changeloop.store.project import Progress, Project
from changeloop.store.records import Damaged

_FOLDER = "proving"  # among the locks, since a record ends with its lock


class _Published(Progress):
    """Passes everything on. It writes nothing until a check starts, so a proof from receipts pays nothing."""

    def __init__(self, project: Project, change_id: str, held: ExitStack) -> None:
        self._project, self._change_id, self._held = project, change_id, held
        self._shown = project.progress
        self.notes = self._shown.notes
        self._lock = threading.Lock()
        self._labels: list[str] = []
        self._path: Path | None = None

    def tell(self, note: str) -> None:
        self._shown.tell(note)

    def note(self, text: str) -> None:
        self._shown.note(text)

    def update(self, label: str, detail: str) -> None:
        self._shown.update(label, detail)

    def waiting(self) -> None:
        self._shown.waiting()

    def started(self, label: str, why: str, expected: float) -> None:
        with self._lock:
            self._publish([*self._labels, label])
        self._shown.started(label, why, expected)

    def finished(self, label: str, status: str, seconds: float) -> None:
        with self._lock:
            self._publish([each for each in self._labels if each != label])
        self._shown.finished(label, status, seconds)

    def _publish(self, labels: list[str]) -> None:
        self._labels = labels
        self._path = self._path or self._held.enter_context(_own_record(self._project))
        records.write(self._path, to_json(Running(self._change_id, "proving", last_line=", ".join(labels))))


@contextmanager
def publishing(project: Project, change_id: str) -> Iterator[None]:
    shown = project.progress
    with ExitStack() as held:
        project.progress = _Published(project, change_id, held)
        try:
            yield
        finally:
            project.progress = shown


def all_running(project: Project) -> list[Running]:
    found = []
    for path in _records(project):
        with suppress(Damaged, Mismatch):
            if _is_live(project, path):
                found.append(from_json(Running, records.read(path)))
    return found


@contextmanager
def _own_record(project: Project) -> Iterator[Path]:
    """A record counts while the lock of its name is held, so that of a proof that was killed does not."""
    for stale in _records(project):
        if not _is_live(project, stale):
            _remove(project, stale)
    path = project.locks.path_of(_FOLDER) / f"{os.urandom(8).hex()}.json"
    with project.locks.hold(_lock_of(path)):
        try:
            yield path
        finally:
            _remove(project, path)


def _records(project: Project) -> list[Path]:
    return sorted(project.locks.path_of(_FOLDER).glob("*.json"))


def _is_live(project: Project, path: Path) -> bool:
    return project.locks.is_held(_lock_of(path))


def _remove(project: Project, path: Path) -> None:
    path.unlink(missing_ok=True)
    project.locks.path_of(_lock_of(path)).unlink(missing_ok=True)


def _lock_of(path: Path) -> str:
    return f"{_FOLDER}/{path.stem}"
