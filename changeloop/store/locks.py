"""Locks that the kernel releases when their holder dies, so that none is ever stale."""

import fcntl
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.03


@contextmanager
def brief(path: Path) -> Iterator[None]:
    """A lock for a moment's work on the fast paths, which cannot afford to import filelock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def any_of(paths: Sequence[Path], waiting: Callable[[], None]) -> Iterator[int]:
    """Hold the first lock that is free, and give its position. `waiting` is called for as long as none is."""
    while True:
        for position, path in enumerate(paths):
            with if_free(path) as held:
                if held:
                    yield position
                    return
        waiting()
        time.sleep(_POLL_SECONDS)


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
