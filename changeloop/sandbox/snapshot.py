"""The tree of a sandbox's files as they are now, committed or not.

A private index holds the paths that the real one tracks, and the untracked ones that are not ignored. It has none of
the real one's flags, so assume-unchanged and skip-worktree hide nothing.
"""

import hashlib
import os
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox.worktree import Sandbox, verify
from changeloop.store import locks, work
from changeloop.store.project import Project
from changeloop.store.records import Json

# Git compares times by the second, so a file can change unseen until its stat data is this old.
_SETTLING_NS = 2_000_000_000
_FEW = 200
_LARGEST_GLANCE = 1 << 20


class Snapshot(NamedTuple):
    tree: str
    repositories: list[str]  # nested repositories, whose files no tree can hold


def take(project: Project, sandbox: Sandbox) -> Snapshot:
    real = verify(project, sandbox) / "index"
    private = _private_index(project, sandbox)
    git = sandbox.git.with_index(private)
    with locks.brief(project.lock_file(f"snapshot-{sandbox.change}")):
        started = time.time_ns()
        private.with_suffix(".lock").unlink(missing_ok=True)  # only a killed cl can have left it
        last = work.recall(project, sandbox.change, "snapshot")
        if not last or last["private"] != _stamp(private):
            last = _start_afresh(git, private)
        real_stamp = _stamp(real)
        finding_others = sandbox.git.start("ls-files", "-z", "--others", "--exclude-standard")
        differing = git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
        untracked = finding_others.fields()
        others = {path for path in untracked if not path.endswith("/")}
        deleted = {path for status, path in zip(differing[::2], differing[1::2], strict=True) if status == "D"}
        stale = set(differing[1::2]) - deleted
        if last["real"] == real_stamp:
            unwanted, absent = set(last["others"]) - others, set(last["absent"]) | (deleted - set(last["others"]))
            stale |= others.difference(last["others"])
        else:
            unwanted, absent, new = _reconcile(sandbox, git, others, deleted)
            stale |= new
        young = {
            path: digest for path, digest in last["young"].items() if digest and digest == _glance(sandbox.path / path)
        }
        back = {path for path in absent if _is_file_in(sandbox.path, path)}
        stale = (stale | back | _distrust(git, last, young)) - unwanted - (absent - back) - deleted
        gone = unwanted | (deleted - _sparse(sandbox, deleted))
        facts: Json = {"real": real_stamp, "others": sorted(others), "absent": sorted(absent - back)}
        young |= {path: _glance(sandbox.path / path) if len(stale) < _FEW else None for path in stale}
        if stale or gone or not last["tree"]:
            facts |= {"tree": _update(project, sandbox, git, stale, gone, last["tree"]), "settled": False}
        elif not last["settled"] and private.stat().st_mtime_ns < started - _SETTLING_NS:
            # Until the index is written again, git reads every file that is as young as the index.
            git.attempt("update-index", "-q", "--refresh", "--force-write-index")
            facts["settled"] = True
        facts["young"] = {
            path: young[path] for path in young if _changed_since(sandbox.path / path, started - _SETTLING_NS)
        }
        now: Json = last | facts | {"private": _stamp(private)}
        if now != last:
            work.note(project, sandbox.change, "snapshot", now)
    return Snapshot(now["tree"], [path for path in untracked if path.endswith("/")])


def seed(project: Project, sandbox: Sandbox, tree: str) -> None:
    """Start from the stat data of a checkout that cl has just made, which saves reading every file."""
    import shutil

    real = verify(project, sandbox) / "index"
    private = _private_index(project, sandbox)
    private.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(real, private)
    project.pin(pin_name(sandbox), tree)
    facts = _nothing_known() | {"tree": tree, "real": _stamp(real), "private": _stamp(private)}
    work.note(project, sandbox.change, "snapshot", facts)


def pin_name(sandbox: Sandbox) -> str:
    return f"snapshots/{sandbox.change}"


def _update(project: Project, sandbox: Sandbox, git: Git, stale: set[str], gone: set[str], last_tree: str) -> str:
    index.forget(git, sorted(gone))
    index.add(git, sorted(stale))
    tree = git.run("write-tree")
    if tree != last_tree:
        project.pin(pin_name(sandbox), tree)
    return tree


def _start_afresh(git: Git, private: Path) -> Json:
    private.parent.mkdir(parents=True, exist_ok=True)
    private.unlink(missing_ok=True)
    staged = index.entries(Git(git.directory))
    trees.stage(git, {path: held.entry for path, held in staged.items()})
    return _nothing_known()


def _nothing_known() -> Json:
    return {"tree": "", "real": None, "others": [], "absent": [], "young": {}, "settled": False}


def _reconcile(sandbox: Sandbox, git: Git, others: set[str], deleted: set[str]) -> tuple[set[str], set[str], set[str]]:
    """After the real index changed: the paths to let go, the tracked ones that we lack, and new untracked ones."""
    listing_ours = git.start("ls-files", "-z")
    entries = index.entries(sandbox.git)
    tracked = set(entries)
    ours = set(listing_ours.fields())
    # A submodule that is not checked out has only the index to say where it points.
    links = entries.submodules()
    if idle := {path: entry for path, entry in links.items() if not (sandbox.path / path / ".git").exists()}:
        trees.stage(git, {path: entry for path, entry in idle.items() if (sandbox.path / path).is_dir()})
    absent = (tracked - ours - idle.keys()) | (deleted & tracked)
    return ours - tracked - others, absent, others - ours


def _distrust(git: Git, last: Json, unchanged: Iterable[str]) -> set[str]:
    """Wipe the stat data of files that were young when they were read, so that git reads them again."""
    doubtful = set(last["young"]).difference(unchanged)
    if doubtful:
        held = trees.listing(git, last["tree"], sorted(doubtful) if len(doubtful) < _FEW else ())
        trees.stage(git, {path: entry for path, entry in held.items() if path in doubtful})
    return doubtful


def _glance(path: Path) -> str | None:
    """A digest of a small file's bytes. While it stays the same, git need not read a young file again."""
    with suppress(OSError):
        facts = path.lstat()
        if stat.S_ISREG(facts.st_mode) and facts.st_size <= _LARGEST_GLANCE:
            return hashlib.sha256(path.read_bytes()).hexdigest()
    return None


def _sparse(sandbox: Sandbox, deleted: set[str]) -> set[str]:
    if not deleted or sandbox.git.setting("core.sparseCheckout", "bool") != "true":
        return set()
    return {path for path, held in index.entries(sandbox.git).items() if held.skips_worktree}


def _is_file_in(root: Path, path: str) -> bool:
    place = root / path
    if not all(trees.is_plain_folder(root / parent) for parent in trees.parents_of(path)):
        return False
    return os.path.lexists(place / ".git" if trees.is_plain_folder(place) else place)


def _changed_since(path: Path, moment_ns: int) -> bool:
    try:
        return path.lstat().st_ctime_ns >= moment_ns
    except OSError:
        return True


def _private_index(project: Project, sandbox: Sandbox) -> Path:
    return work.folder(project, sandbox.change) / "index"


def _stamp(path: Path) -> list[int]:
    try:
        facts = path.stat()
    except FileNotFoundError:
        return []
    return [facts.st_ino, facts.st_size, facts.st_ctime_ns]
