"""Reading an index, and comparing it with the files on disk. Nothing here writes the user's own index."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from changeloop.git import conversion
from changeloop.git.process import Git, nul_joined
from changeloop.git.trees import SUBMODULE_MODE, Entry


class Staged(NamedTuple):
    entry: Entry
    unmerged: bool
    skips_worktree: bool


class Entries(Mapping[str, Staged]):
    """An index's entries. Each is parsed when it is asked for, since most callers want a few of very many."""

    def __init__(self, rows: Iterable[str]) -> None:
        self._facts = {path: facts for facts, _, path in (row.partition("\t") for row in rows)}

    def __getitem__(self, path: str) -> Staged:
        tag, mode, object_id, stage = self._facts[path].split(" ")
        return Staged(Entry(mode, object_id), stage != "0", tag == "S")

    def __iter__(self) -> Iterator[str]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def differing(self, other: "Entries") -> list[str]:
        """The merged paths that both hold, as different objects."""
        unlike = (path for path, facts in self._facts.items() if other._facts.get(path, facts) != facts)
        return [path for path in unlike if not self[path].unmerged and self[path].entry.id != other[path].entry.id]

    def submodules(self) -> dict[str, Entry]:
        return {path: self[path].entry for path, facts in self._facts.items() if f" {SUBMODULE_MODE} " in facts}


def entries(git: Git) -> Entries:
    return start_entries(git)()


def start_entries(git: Git) -> Callable[[], Entries]:
    """Read an index while the caller does something else."""
    call = git.start("ls-files", "-z", "-t", "--stage")
    return lambda: Entries(call.fields())


def submodules(git: Git) -> list[str]:
    rows = os.fsdecode(git.start("ls-files", "-z", "--stage").succeed().out)
    return list(dict.fromkeys(re.findall(rf"\x00{SUBMODULE_MODE} [^\t]+\t([^\0]+)", f"\0{rows}")))


def add(git: Git, paths: Iterable[str]) -> None:
    """Make the index hold these paths as they are on disk."""
    if listed := nul_joined(paths):
        quiet = git.using("core.safecrlf=false")
        quiet.run("update-index", "--add", "--replace", "--remove", "-z", "--stdin", stdin=listed)


def forget(git: Git, paths: Iterable[str]) -> None:
    if listed := nul_joined(paths):
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=listed)


def modified(git: Git) -> list[str]:
    differing = ("diff-files", "-z", "--raw", "--no-abbrev", "--ignore-submodules=untracked")
    if not git.fields(*differing):
        return []
    git.attempt("update-index", "-q", "--unmerged", "--refresh")  # clears the files that were merely touched
    fields = git.fields(*differing)
    same_mode = {}
    for row, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, _, status = row[1:].split(" ")
        if status == "M" and old_mode == new_mode:
            same_mode[path] = Entry(old_mode, old_id)
    untouched = conversion.untouched(git, same_mode)
    return [path for path in fields[1::2] if path not in untouched]


def is_dirty(git: Git, path: str) -> bool:
    """Whether anything at a path is staged, edited or untracked."""
    reading = git.using(GIT_OPTIONAL_LOCKS="0", GIT_LITERAL_PATHSPECS="1")
    flags = ("--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
    return bool(reading.run("status", *flags, "--", path))


def untracked(git: Git) -> list[str]:
    """Everything that the index does not hold, ignored or not. A wholly untracked folder is one entry."""
    return git.fields("ls-files", "-z", "--others", "--directory")


def ignored(git: Git) -> list[str]:
    """The ignored paths. A wholly ignored folder is one entry, which ends in a slash."""
    listed = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # Git also names a folder that merely holds nothing but ignored files, beside those files.
    holders = {path.rstrip("/").rpartition("/")[0] + "/" for path in listed}
    return [path for path in listed if path not in holders]
