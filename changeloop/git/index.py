"""Reading an index, and comparing it with the files on disk. Nothing here writes the user's own index."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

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

    def submodules(self) -> dict[str, Entry]:
        return {path: self[path].entry for path, facts in self._facts.items() if f" {SUBMODULE_MODE} " in facts}


def entries(git: Git) -> Entries:
    return Entries(git.fields("ls-files", "-z", "-t", "--stage"))


def add(git: Git, paths: Iterable[str]) -> None:
    """Make the index hold these paths as they are on disk."""
    if listed := nul_joined(paths):
        quiet = git.using("core.safecrlf=false")
        quiet.run("update-index", "--add", "--replace", "--remove", "-z", "--stdin", stdin=listed)


def forget(git: Git, paths: Iterable[str]) -> None:
    if listed := nul_joined(paths):
        git.run("update-index", "--force-remove", "-z", "--stdin", stdin=listed)


def refresh(git: Git) -> None:
    """Clear the files that were merely touched. The exit code only says whether others differ."""
    git.attempt("update-index", "-q", "--unmerged", "--refresh")


def modified(git: Git) -> list[str]:
    differing = ("diff-files", "-z", "--name-only", "--ignore-submodules=untracked")
    if not git.fields(*differing):
        return []
    refresh(git)
    return git.fields(*differing)


def is_dirty(git: Git, path: str) -> bool:
    """Whether anything at a path is staged, edited or untracked."""
    reading = git.using(GIT_OPTIONAL_LOCKS="0", GIT_LITERAL_PATHSPECS="1")
    return bool(
        reading.run("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none", "--", path)
    )


def untracked(git: Git) -> list[str]:
    """Everything that the index does not hold, ignored or not. A wholly untracked folder is one entry."""
    return git.fields("ls-files", "-z", "--others", "--directory")


def ignored(git: Git) -> list[str]:
    """The ignored paths. A wholly ignored folder is one entry, which ends in a slash."""
    listed = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    # Git also names a folder that merely holds nothing but ignored files, beside those files.
    holders = {path.rstrip("/").rpartition("/")[0] + "/" for path in listed}
    return [path for path in listed if path not in holders]
