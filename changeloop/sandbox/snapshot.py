"""The tree of a sandbox's files as they are now, committed or not.

A private index holds the paths that the real one tracks, and the untracked ones that are not ignored. It has none of
the real one's flags, so assume-unchanged and skip-worktree hide nothing. It never holds a copied file.
"""

import hashlib
import os
import shutil
import stat
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.git import conversion, index, trees
from changeloop.git.process import Git
from changeloop.sandbox import withheld
from changeloop.sandbox.worktree import Sandbox, verify
from changeloop.store import work
from changeloop.store.project import Project

# Git compares times by the second, so a file can change unseen until its stat data is this old.
_SETTLING_NS = 2_000_000_000
_FEW = 200
_LARGEST_GLANCE = 1 << 20


class Snapshot(NamedTuple):
    tree: str
    left_out: list[str]  # nested repositories, which end in a slash, and copies that git does not ignore


class _Note(NamedTuple):
    """What the last snapshot found out."""

    tree: str = ""
    real: list[int] | None = None  # the stamps of the real index and of the list of copies
    private: list[int] | None = None
    others: Sequence[str] = ()
    absent: Sequence[str] = ()  # tracked, and not in the private index
    added_copies: Sequence[str] = ()  # copied files that the real index has
    young: Mapping[str, str | None] = {}
    settled: bool = False


def take(project: Project, sandbox: Sandbox) -> Snapshot:
    real = verify(project, sandbox) / "index"
    private = _private_index(project, sandbox)
    git = sandbox.git.with_index(private)
    with project.locks.hold(f"snapshot-{sandbox.change}"):
        long_ago = time.time_ns() - _SETTLING_NS
        private.with_suffix(".lock").unlink(missing_ok=True)  # only a killed cl can have left it
        last = _resume(project, sandbox, private)
        real_stamp = _stamp(real) + _stamp(withheld.record(project, sandbox.change))
        copied = withheld.paths(project, sandbox.change)
        finding_others = sandbox.git.start("ls-files", "-z", "--others", "--exclude-standard")
        differing = git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
        untracked = finding_others.fields()
        others = {path for path in untracked if not path.endswith("/")} - copied
        deleted = {path for status, path in zip(differing[::2], differing[1::2], strict=True) if status == "D"}
        if last.real == real_stamp:
            unwanted, absent = set(last.others) - others, set(last.absent) | deleted.difference(last.others)
            new, added_copies = others.difference(last.others), last.added_copies
        else:
            staged, ours, converted = _reconcile(sandbox, git)
            tracked = staged - copied
            unwanted, absent = ours - tracked - others, (tracked - ours) | (deleted & tracked)
            new, added_copies = (others - ours) | converted, sorted(copied & staged)
        same = {path: seen for path, seen in last.young.items() if seen and seen == _glance(sandbox.path / path)}
        back = {path for path in absent if _is_file_in(sandbox.path, path)}
        absent -= back
        stale = new.union(differing[1::2], back, _distrust(git, last, same)) - unwanted - absent - deleted
        gone = unwanted | (deleted - _sparse(sandbox, deleted))
        glanced = same | {path: _glance(sandbox.path / path) if len(stale) < _FEW else None for path in stale}
        tree, settled = last.tree, last.settled
        if stale or gone or not tree:
            tree, settled = _update(project, sandbox, git, stale, gone, tree), False
        elif not settled and private.stat().st_mtime_ns < long_ago:
            # Until the index is written again, git reads every file that is as young as the index.
            git.attempt("update-index", "-q", "--refresh", "--force-write-index")
            settled = True
        young = {path: seen for path, seen in glanced.items() if _changed_since(sandbox.path / path, long_ago)}
        now = _Note(tree, real_stamp, _stamp(private), sorted(others), sorted(absent), added_copies, young, settled)
        if now != last:
            work.note(project, sandbox.change, "snapshot", now._asdict())
    left_out = [path for path in untracked if path.endswith("/") or path in copied]
    return Snapshot(tree, left_out + [path for path in added_copies if _is_file_in(sandbox.path, path)])


def seed(project: Project, sandbox: Sandbox, tree: str) -> None:
    """Start from the stat data of a checkout that cl has just made, which saves reading every file."""
    real = verify(project, sandbox) / "index"
    private = _private_index(project, sandbox)
    private.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(real, private)
    project.refs.pin(pin_name(sandbox), tree)
    work.note(project, sandbox.change, "snapshot", _Note(tree, _stamp(real), _stamp(private))._asdict())


def pin_name(sandbox: Sandbox) -> str:
    return f"snapshots/{sandbox.change}"


def _update(project: Project, sandbox: Sandbox, git: Git, stale: set[str], gone: set[str], last_tree: str) -> str:
    index.forget(git, sorted(gone))
    index.add(git, sorted(stale))
    _undo_conversions(sandbox, git, stale)
    tree = git.run("write-tree")
    if tree != last_tree:
        project.refs.pin(pin_name(sandbox), tree)
    return tree


def _undo_conversions(sandbox: Sandbox, git: Git, added: set[str]) -> None:
    """A file that nobody has touched stays the blob that it was, whatever today's attributes would make of it."""
    if len(added) < _FEW and not any(conversion.may_convert(sandbox.path, path) for path in added):
        return
    real, ours = index.entries(sandbox.git), index.entries(git)
    differing = {path: real[path].entry for path in added.intersection(real.differing(ours))}
    if untouched := conversion.untouched(git, differing):
        trees.stage(git, {path: ours[path].entry._replace(id=differing[path].id) for path in untouched})


def _resume(project: Project, sandbox: Sandbox, private: Path) -> _Note:
    """Without a note that describes the private index, that index starts afresh from the real one."""
    noted = work.recall(project, sandbox.change, "snapshot")
    if set(noted) == set(_Note._fields) and noted["private"] == _stamp(private):
        return _Note(**noted)
    private.parent.mkdir(parents=True, exist_ok=True)
    private.unlink(missing_ok=True)
    staged = index.entries(sandbox.git)
    trees.stage(sandbox.git.with_index(private), {path: each.entry for path, each in staged.items()})
    return _Note()


def _reconcile(sandbox: Sandbox, git: Git) -> tuple[set[str], set[str], set[str]]:
    """After the real index changed. Gives its paths, those of the private one, and those that are other blobs now."""
    listing_ours = index.start_entries(git)
    entries = index.entries(sandbox.git)
    our_entries = listing_ours()
    # After `git add --renormalize`, the same file is another blob.
    converted = {path for path in entries.differing(our_entries) if conversion.may_convert(sandbox.path, path)}
    if converted:
        trees.stage(git, {path: entries[path].entry for path in converted})
    # A submodule that is not checked out has only the index to say where it points.
    links = entries.submodules()
    if idle := {path: entry for path, entry in links.items() if not (sandbox.path / path / ".git").exists()}:
        trees.stage(git, {path: entry for path, entry in idle.items() if (sandbox.path / path).is_dir()})
    return set(entries), set(our_entries).union(idle), converted


def _distrust(git: Git, last: _Note, unchanged: Iterable[str]) -> set[str]:
    """Wipe the stat data of files that were young when they were read, so that git reads them again."""
    doubtful = set(last.young).difference(unchanged)
    if doubtful:
        held = trees.listing(git, last.tree, sorted(doubtful) if len(doubtful) < _FEW else ())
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
