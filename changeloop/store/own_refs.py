"""Updates of cl's own refs. Each is noted while its git runs, so that the locks of a killed one can be told."""

import os
from collections.abc import Sequence
from pathlib import Path

from changeloop.git import ref_locks
from changeloop.git.process import Git, GitError
from changeloop.store.locks import Locks

_DELETED = "-"
_LAST_OWN_EXIT_CODE = 128  # above it, a shell reports a signal


class OwnRefs:
    def __init__(self, git: Git, common: Path, locks: Locks) -> None:
        self._git = git
        self._common = common
        self._locks = locks

    def pin(self, name: str, object_id: str) -> None:
        """Keep an object from git's garbage collection."""
        self.set(f"refs/changeloop/{name}", object_id)

    def set(self, ref: str, object_id: str, only_from: str | None = None) -> None:
        with self._locks.hold("refs"):
            self._update([ref], object_id, only_from)

    def drop(self, *refs: str) -> None:
        with self._locks.hold("refs"):
            self._update(refs, None)

    def _update(self, refs: Sequence[str], new: str | None, old: str | None = None) -> None:
        """Point refs at an object, or with None delete them. Callers take turns, so any note is a killed one's."""
        notes = self._locks.path_of("ref-updates")
        notes.mkdir(parents=True, exist_ok=True)
        for left in notes.iterdir():
            self._clear_after(left)
        note = notes / os.urandom(6).hex()
        note.write_bytes(os.fsencode(" ".join([new or _DELETED, *refs])))
        if new:
            [ref] = refs
            done = self._git.attempt("update-ref", ref, new, *filter(None, [old]))
        else:
            deletions = os.fsencode("".join(f"delete {ref}\n" for ref in refs))
            done = self._git.start("update-ref", "--stdin").wait(deletions)
        if 0 <= done.code <= _LAST_OWN_EXIT_CODE:
            note.unlink()
        if done.code:
            raise GitError("update-ref", done.err)

    def _clear_after(self, note: Path) -> None:
        new, *refs = os.fsdecode(note.read_bytes()).split(" ")
        killed = ref_locks.Update(refs, None if new == _DELETED else new, note.stat().st_mtime)
        if not refs or ref_locks.clear(self._common, self._git.directory, killed):
            note.unlink()
