"""The untracked files of a scratch as a stage of the setup left them, and getting back to just those."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from changeloop.contract import patterns
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.store import files

Inventory = dict[str, str]  # each path, with a mark that changes when its file does

FOLDER = "folder"
KEPT = "kept"

_CLOCK_SLACK_NS = 20_000_000  # file times lag the clock by a tick


def take(worktree: Path, keep: Sequence[str]) -> Inventory:
    found = {path: mark for path, mark in _scan(worktree, keep).items() if not _is_bytecode(path)}
    tops = (path for path in found if path.rpartition("/")[0] not in found)
    found |= {folder: FOLDER for path in tops for folder in trees.parents_of(path) if folder not in found}
    return dict(sorted(found.items()))  # its seal is checked before each run, in this order


def kept_from_before(worktree: Path, found: Inventory, moment_ns: int) -> list[str]:
    """The kept caches in which nothing was written since."""

    def is_older(cache: Path) -> bool:
        return all(place.lstat().st_ctime_ns < moment_ns - _CLOCK_SLACK_NS for place in (cache, *cache.rglob("*")))

    return [path for path, mark in found.items() if mark == KEPT and is_older(worktree / path)]


def restore(worktree: Path, keep: Sequence[str], wanted: Inventory) -> bool:
    """Delete what came later. Says whether all that is wanted is there, and as it was."""
    now = _scan(worktree, keep, environments(wanted))
    on_the_way = {folder for path, mark in now.items() if mark == KEPT for folder in trees.parents_of(path)}
    for path in sorted(now.keys() - wanted.keys() - on_the_way):
        if now[path] != KEPT:
            files.delete(worktree / path)
    missing = [path for path, mark in wanted.items() if now.get(path) != mark]
    return all(wanted[path] == FOLDER and trees.is_plain_folder(worktree / path) for path in missing)  # now tracked


def environments(found: Inventory) -> tuple[str, ...]:
    """The folders of the Python environments, each ending in a slash."""
    return tuple(path.removesuffix("pyvenv.cfg") for path in found if path.endswith("/pyvenv.cfg"))


def _scan(worktree: Path, keep: Sequence[str], installed: tuple[str, ...] = ()) -> Inventory:
    """Without the bytecode of the `installed` environments, which Python checks against its source."""
    found, root = {}, f"{worktree}/"
    waiting = [path.rstrip("/") for path in _untracked(worktree)]
    while waiting:
        path = waiting.pop()
        facts = os.lstat(root + path)
        is_folder = stat.S_ISDIR(facts.st_mode)
        if keep and patterns.selects(keep, f"{path}/" if is_folder else path):
            found[path] = KEPT
        elif not is_folder:
            # An installer that links files from its cache moves their ctime each time that it does so elsewhere.
            changed = facts.st_ctime_ns if facts.st_nlink == 1 else 0
            found[path] = f"{facts.st_mode} {facts.st_size} {facts.st_mtime_ns} {changed}"
        elif path.endswith("/__pycache__") and path.startswith(installed):
            others = (each for each in _entries(root + path) if not (each.name.endswith(".pyc") and each.is_file()))
            waiting += [f"{path}/{each.name}" for each in others]
        else:
            found[path] = FOLDER
            waiting += [f"{path}/{each.name}" for each in _entries(root + path)]
    return found


def _entries(folder: str) -> list[os.DirEntry[str]]:
    return list(os.scandir(folder)) if os.access(folder, os.R_OK | os.X_OK) else []


def _untracked(worktree: Path) -> Iterator[str]:
    git = Git(worktree)
    yield from index.untracked(git)
    for path in index.submodules(git) if (worktree / ".gitmodules").is_file() else ():
        if (worktree / path / ".git").exists():
            yield from (f"{path}/{inner}" for inner in _untracked(worktree / path))


def _is_bytecode(path: str) -> bool:
    return path.endswith("__pycache__") or (path.endswith(".pyc") and "__pycache__/" in path)
