"""Reading an index, and comparing it with the files on disk. Nothing here writes the user's own index."""

from collections.abc import Iterable
from typing import NamedTuple

from changeloop.git.process import Git, nul_joined
from changeloop.git.trees import Entry


class Staged(NamedTuple):
    entry: Entry
    unmerged: bool
    skips_worktree: bool


def entries(git: Git) -> dict[str, Staged]:
    found = {}
    for row in git.fields("ls-files", "-z", "-t", "--stage"):
        facts, _, path = row.partition("\t")
        tag, mode, object_id, stage = facts.split(" ")
        found[path] = Staged(Entry(mode, object_id), stage != "0", tag == "S")
    return found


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
    refresh(git)
    return git.fields("diff-files", "-z", "--name-only", "--ignore-submodules=untracked")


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
