"""Named locks. Each is a `flock` on a file, which the kernel releases when its holder dies, so none is ever stale."""

import fcntl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock

_POLL_SECONDS = 0.03


class Locks:
    def __init__(self, folder: Path, say: Callable[[str], None] = lambda _: None) -> None:
        self._folder = folder
        self._say = say

    @contextmanager
    def hold(self, name: str, waiting: str = "") -> Iterator[None]:
        """`waiting` is said if the lock is taken. It calls `flock` itself: no fast path may load filelock."""
        with self.path_of(name).open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if waiting:
                    self._say(waiting)
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @contextmanager
    def if_free(self, name: str) -> Iterator[bool]:
        lock = filelock.FileLock(self.path_of(name))
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            yield False
            return
        try:
            yield True
        finally:
            lock.release()

    @contextmanager
    def first_free(self, names: Sequence[str], waiting: str, give_up: Callable[[], None]) -> Iterator[str]:
        """For a thread, which no Ctrl-C reaches: `give_up` is called while it waits, and may raise."""
        while True:
            for name in names:
                with self.if_free(name) as is_held:
                    if is_held:
                        yield name
                        return
            if waiting:
                self._say(waiting)
                waiting = ""
            give_up()
            time.sleep(_POLL_SECONDS)

    def is_held(self, name: str) -> bool:
        """For a lock that is only ever taken with `hold`, since looking takes it for a moment."""
        try:
            with (self._folder / name).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        return False

    def path_of(self, name: str) -> Path:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
