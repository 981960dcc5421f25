"""The pointers between a worktree and its repository: finding a sandbox that has moved, and writing them anew."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from changeloop.git import index
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git
from changeloop.store import files

_MOST_FOLDERS_SEARCHED = 20_000
_DEEPEST_SEARCH = 5
_REFTABLE_HEAD = "ref: refs/heads/.invalid"
_NOTED_TIME = rb"(?m)^([^\0\n]*)\0  ctime: .*\n  mtime: (\d+):(\d+)"


def registrations(common: Path) -> dict[Path, Path]:
    """The git folder of each linked worktree, with the place where the repository believes that worktree to be."""
    found = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):
            found[pointer.parent] = (pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve().parent
    return found


def registration_of(common: Path, path: Path) -> Path | None:
    """The git folder that a worktree points at, even if the repository has moved since."""
    pointed = git_folder(path)
    if not pointed or pointed.parent.name != "worktrees":
        return None
    folder = common / "worktrees" / pointed.name
    if not (folder / "gitdir").is_file() or (pointed != folder and pointed.exists()):
        return None
    return folder


def branch_of(folder: Path) -> str | None:
    """The full name of the ref that a worktree's git folder has checked out."""
    with suppress(OSError):
        head = os.fsdecode((folder / "HEAD").read_bytes()).strip()
        if head != _REFTABLE_HEAD:
            return head.removeprefix("ref: ")
    return Git(folder, {"GIT_DIR": str(folder)}).attempt("symbolic-ref", "--quiet", "HEAD").text or None


def was_checked_out_for(folder: Path, path: Path) -> bool:
    """Whether some file there still has the time that this git folder's index noted. A move keeps those times."""
    git = Git(path, {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(path)})
    listed = git.attempt("ls-files", "-z", "--debug").out
    for name, seconds, nanoseconds in re.findall(_NOTED_TIME, listed):
        with suppress(OSError):
            whole, fraction = divmod((path / os.fsdecode(name)).lstat().st_mtime_ns, 10**9)
            # Some builds of git, and some ways of moving between disks, keep only the seconds.
            if whole == int(seconds) and (fraction == int(nanoseconds) or 0 in (fraction, int(nanoseconds))):
                return True
    return False


def relink_if_moved(common: Path, path: Path) -> bool:
    """Says whether the folder is a worktree of this repository now. A copy never takes the original's place."""
    folder = registration_of(common, path)
    if not folder:
        return False
    registered = (folder / os.fsdecode((folder / "gitdir").read_bytes()).rstrip("\n")).resolve().parent
    if registered == path.resolve():
        if git_folder(path) != folder:
            relink(folder, path)
        return True
    if registered.name != path.name or registration_of(common, registered) == folder:
        return False
    relink(folder, path)
    return True


def relink(folder: Path, path: Path) -> None:
    """Make a git folder and a worktree point at each other. No other file of the worktree is touched."""
    _relink_submodules(folder, folder, path)  # first, since a kill must leave something to notice
    files.write_atomically(path / ".git", os.fsencode(f"gitdir: {folder}\n"))
    files.write_atomically(folder / "gitdir", os.fsencode(f"{path.resolve() / '.git'}\n"))


def search(roots: Iterable[Path], name: str) -> Iterator[Path]:
    """Worktrees of this name near the roots, nearest first. The search is bounded, and enters no checkout."""
    waiting = deque((root, 0) for root in roots)
    seen: set[Path] = set()
    while waiting and len(seen) < _MOST_FOLDERS_SEARCHED:
        folder, depth = waiting.popleft()
        if folder in seen:
            continue
        seen.add(folder)
        if os.path.isfile(folder / name / ".git"):
            yield folder / name
        if depth < _DEEPEST_SEARCH and (depth == 0 or not os.path.lexists(folder / ".git")):
            with suppress(OSError), os.scandir(folder) as entries:
                waiting += ((Path(each.path), depth + 1) for each in entries if each.is_dir(follow_symlinks=False))


def _relink_submodules(registration: Path, folder: Path, worktree: Path) -> None:
    """Their git folders lie below the worktree's own, and are linked by relative paths that a move breaks."""
    if not (folder / "modules").is_dir():
        return
    git = Git(worktree, {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(worktree)})
    for name in index.entries(git).submodules():
        marker = worktree / name / ".git"
        if not marker.is_file():
            continue
        pointed = os.fsdecode(marker.read_bytes()).rstrip("\r\n")
        _, is_below, within = pointed.rpartition(f"/worktrees/{registration.name}/")
        if is_below and (registration / within).is_dir():
            module = registration / within
            anywhere = Git(Path(module.anchor))
            anywhere.run("config", "--file", str(module / "config"), "core.worktree", str(marker.parent))
            files.write_atomically(marker, os.fsencode(f"gitdir: {module}\n"))
            _relink_submodules(registration, module, marker.parent)
