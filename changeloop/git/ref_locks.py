"""Telling the ref locks that a killed git of cl's left from those of any other program.

A lock names no owner. It counts as ours only if cl had begun that very update, the lock holds what that update would
write, and no git that is still running can have made it.
"""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from changeloop.git.discovery import git_folder

_LOCKING_SECONDS = 30  # git takes its locks as soon as it starts, even on a busy machine
_CLOCK_SLACK_SECONDS = 2  # a process's start is known only roughly
_PATIENCE_SECONDS = 2
# These can run for days, under an editor or a pager, and lock no ref.
_READERS = {"cat-file", "log", "show", "diff", "blame", "fsmonitor--daemon", "credential-cache--daemon"}


class Update(NamedTuple):
    refs: Sequence[str]
    new: str | None  # None deletes them
    begun: float


class _Lock(NamedTuple):
    made: float
    content: str


def clear(common: Path, checkout: Path, update: Update) -> bool:
    """Remove what an update left, which ran in this checkout. Says False while a running git may hold any of it."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while left := _left_by(common, checkout, update):
        if not _may_be_held(common, left, update):
            for path in left:
                path.unlink(missing_ok=True)
            break
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def _left_by(common: Path, checkout: Path, update: Update) -> dict[Path, _Lock]:
    def is_ours(lock: _Lock) -> bool:
        if lock.content:
            return lock.content == update.new
        return update.begun <= lock.made <= update.begun + _LOCKING_SECONDS

    locks = _read([common / f"{ref}.lock" for ref in update.refs])
    # Git locks the refs first. While another program has one of them, the other locks are that program's too.
    if not all(map(is_ours, locks.values())):
        return {}
    own_folder = git_folder(checkout) or common
    if (own_folder / "HEAD").read_bytes() in (os.fsencode(f"ref: {ref}\n") for ref in update.refs):
        locks |= _read([own_folder / "HEAD.lock"])
    if not update.new:
        locks |= _read([common / "packed-refs.lock"])
    ours = {path: lock for path, lock in locks.items() if is_ours(lock)}
    if packed := ours.get(common / "packed-refs.lock"):
        return {common / "packed-refs.new": packed} | ours
    return ours


def _read(paths: Sequence[Path]) -> dict[Path, _Lock]:
    locks = {}
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            locks[path] = _Lock(path.stat().st_mtime, os.fsdecode(path.read_bytes()).strip())
    return locks


def _may_be_held(common: Path, locks: dict[Path, _Lock], update: Update) -> bool:
    latest = max(lock.made for lock in locks.values()) + _CLOCK_SLACK_SECONDS
    for process in psutil.process_iter(["name"]):
        if process.info["name"] != "git" and not (process.info["name"] or "").startswith("git-"):
            continue
        with suppress(psutil.Error, OSError):
            words = process.cmdline()
            if not words or process.create_time() > latest:
                continue
            if update.new in words:
                return True  # our own git, which has outlived its cl
            named = (process.environ().get("GIT_DIR", ""), *(word.removeprefix("--git-dir=") for word in words))
            places = (Path(process.cwd(), name) for name in named)
            if _command_of(words) not in _READERS and any(_belongs_to(common, place) for place in places):
                return True
    return False


def _command_of(words: Sequence[str]) -> str | None:
    for before, word in pairwise(words):
        if not word.startswith("-") and before not in ("-c", "-C"):
            return word
    return None


def _belongs_to(common: Path, place: Path) -> bool:
    if not os.path.isdir(place):
        return False
    place = place.resolve()
    return (git_folder(place) or place).is_relative_to(common)
