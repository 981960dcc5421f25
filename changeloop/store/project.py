"""One repository, and the places where cl keeps its state for it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from changeloop import __version__
from changeloop.errors import Refusal
from changeloop.git.discovery import locate
from changeloop.git.process import Git
from changeloop.store import locks, records

Value = TypeVar("Value")


class Progress:
    """Where the lower layers say what they are doing. This one says nothing; the command line brings its own."""

    def note(self, text: str) -> None: ...

    def started(self, label: str, why: str) -> None: ...

    def finished(self, label: str, status: str, seconds: float) -> None: ...


class Project:
    def __init__(self, start: Path, progress: Progress | None = None) -> None:
        self.common, self.home, self.here = locate(start)
        self.git = Git(self.home, {"GIT_DIR": str(self.common)} if self.home == self.common else None)
        self.git_here = Git(self.here) if self.here else self.git
        self.state = self.common / "changeloop"
        self.progress = progress or Progress()
        self.notes: list[str] = []
        self._memos: dict[str, Any] = {}
        self._trusts_stored_memos = True

    def tell(self, note: str) -> None:
        """Say something in the command's answer, however that turns out."""
        self.notes.append(note)

    def remember(self, question: object, work_out: Callable[[], Value]) -> Value:
        """The answer to a question that object ids settle for good. Answers are JSON, so tuples come back as lists."""
        name = records.digest(question, _code_stamp())
        if name not in self._memos:
            self._memos[name] = self._recall(name, work_out) if self._trusts_stored_memos else work_out()
        answer: Value = self._memos[name]
        return answer

    def distrust_memos(self) -> None:
        """Work everything out afresh from here on, as decisions and Land do."""
        if self._trusts_stored_memos:
            self._trusts_stored_memos = False
            self._memos.clear()

    def lock_file(self, name: str) -> Path:
        return self.state / "locks" / name

    def lock(self, name: str, holder: str) -> AbstractContextManager[int]:
        """Take a lock, saying once whom we wait for."""
        return locks.any_of([self.lock_file(name)], cache(lambda: self.progress.note(f"Waiting for {holder}.")))

    def pin(self, name: str, object_id: str) -> None:
        """Keep an object from git's garbage collection."""
        self.set_own_ref(f"refs/changeloop/{name}", object_id)

    def set_own_ref(self, ref: str, object_id: str, only_from: str | None = None) -> None:
        with self._own_refs([ref]):
            self.git.run("update-ref", ref, object_id, *([only_from] if only_from else []))

    def drop_own_refs(self, *refs: str) -> None:
        with self._own_refs(refs):
            self.git.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in refs).encode())

    @contextmanager
    def _own_refs(self, refs: Sequence[str]) -> Iterator[None]:
        """Only cl writes these refs, and only under this lock. So a lock of git's on one was left by a killed cl."""
        with locks.brief(self.lock_file("refs")):
            left = [lock for ref in refs if (lock := self.common / f"{ref}.lock").exists()]
            for lock in (*left, self.common / "packed-refs.lock") if left else ():
                lock.unlink(missing_ok=True)
            yield

    def _recall(self, name: str, work_out: Callable[[], Value]) -> Any:
        path = self.state / "cache" / name[:32]
        with suppress(Refusal, OSError):
            memo = records.read(path)
            if memo and records.is_sealed(name, memo):
                return memo["answer"]
        answer = work_out()
        with suppress(OSError):  # a memo is never worth a failure
            records.write(path, records.sealed(name, {"answer": answer}))
        return answer


@cache
def _code_stamp() -> tuple[str, int]:
    """Changes whenever the code that works answers out does, so that no version reads another's memos."""
    package = Path(__file__).parent.parent
    folders = ("change", "contract", "openspec", "proof", "proof/comparisons")
    sources = (file for folder in folders for file in os.scandir(package / folder) if file.name.endswith(".py"))
    return __version__, sum(file.stat().st_mtime_ns for file in sources)
