"""The files of a checkout: which are the user's own work, and bringing the others to a commit."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from changeloop.git import index, trees
from changeloop.git.process import Git, nul_joined
from changeloop.git.trees import Entry
from changeloop.land.index_lock import IndexLock
from changeloop.store import files
from changeloop.store.trash import Trash


def in_the_way(checkout: Path, diff: Mapping[str, trees.Difference]) -> list[str]:
    """The staged, edited, untracked or ignored files that a diff would overwrite or displace."""
    git = Git(checkout)
    staged = index.entries(git)
    old = {path: sides.old for path, sides in diff.items() if sides.old}
    added = diff.keys() - old.keys()
    folders = {parent for path in added for parent in trees.parents_of(path)}
    found = {path for path in diff if _staged_entry(staged.get(path)) != old.get(path)}
    found.update(folders.intersection(staged).difference(diff))
    staged_folders = {path.rpartition("/")[0] for path in staged}
    displaced = {folder for folder in staged_folders if not added.isdisjoint(trees.parents_of(f"{folder}/"))}
    if displaced:
        found.update(path for path in staged if path not in diff and path.rpartition("/")[0] in displaced)
    checked = {path: old[path] for path in old if not _is_link(old[path]) and not _is_left_out(checkout, path, staged)}
    found.update(checked.keys() - _holding(git, checked))
    going = {path.casefold() for path in old} if added and git.setting("core.ignoreCase", "bool") == "true" else set()
    for path in added:
        if not _is_link(diff[path].new) or not trees.is_plain_folder(checkout / path):
            occupants = _occupants(checkout, path)
            found.update(there for there in occupants if there not in old and there.casefold() not in going)
    for path, (before, after) in diff.items():
        if _is_link(before) and after and not _is_link(after):
            found.update(_occupants(checkout, path))
    return sorted(found)


def converge(lock: IndexLock, paths: Sequence[str], wanted: str, known: Sequence[str], trash: Trash) -> None:
    """Bring these paths, in index and files, to the commit `wanted`. Safe to run again, whenever it was killed.

    A file that none of the commits holds is somebody's work or half written, and goes to the trash first.
    """
    checkout, plain = lock.checkout, Git(lock.checkout)
    versions = {commit: _entries_at(plain, commit, paths) for commit in dict.fromkeys([*known, wanted])}
    target = versions[wanted]
    with lock.editing() as git:
        staged = index.entries(git)
        left_out = [path for path in target if _is_left_out(checkout, path, staged)]
        unknown = {path for path in paths if _is_file(checkout, path)}
        for entries in versions.values():
            unknown -= _holding(plain, {path: entries[path] for path in unknown if path in entries})
        for path in filter(staged.__contains__, paths):
            if all(entries.get(path) != staged[path].entry for entries in versions.values()):
                for content in trees.read(plain, {path: staged[path].entry}).values():
                    trash.keep(content, f"staged/{path}")
        _clear(checkout, paths, unknown, trash)
        files.remove_empty_folders(checkout, set(paths) - target.keys())
        for path, entry in target.items():
            if not _is_link(entry) or not trees.is_plain_folder(checkout / path):
                for there in list(_occupants(checkout, path)):
                    trash.take(checkout / there, there)
        trees.stage(git, {path: target.get(path) for path in paths}, len(wanted))
        if left_out:
            git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=nul_joined(left_out))
        written = nul_joined(sorted(target.keys() - set(left_out)))
        git.run("checkout-index", "--force", "--index", "-z", "--stdin", stdin=written)


def _clear(checkout: Path, paths: Sequence[str], unknown: set[str], trash: Trash) -> None:
    for path in paths:
        if path in unknown:
            trash.take(checkout / path, path)
        elif _is_file(checkout, path):
            (checkout / path).unlink()


def _holding(git: Git, entries: Mapping[str, Entry]) -> set[str]:
    """The paths whose files are these entries. An index without stat data makes git read each of them."""
    if not entries:
        return set()
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        bare = git.with_index(Path(folder, "index"))
        trees.stage(bare, entries)
        return entries.keys() - set(index.modified(bare))


def _entries_at(git: Git, commit: str, paths: Sequence[str]) -> dict[str, Entry]:
    every = trees.listing(git, commit, paths if len(paths) < 200 else ())
    return {path: every[path] for path in paths if path in every}


def _occupants(checkout: Path, path: str) -> Iterator[str]:
    """The files that stand where a file is to be: there, below it, or in place of a folder above it."""
    for step in (*trees.parents_of(path), path):
        if not trees.is_plain_folder(checkout / step):
            yield from [step] if os.path.lexists(checkout / step) else []
            return
    inside = (place for place in (checkout / path).rglob("*") if not trees.is_plain_folder(place))
    yield from (place.relative_to(checkout).as_posix() for place in inside)


def _is_file(checkout: Path, path: str) -> bool:
    """A path behind a link is not the checkout's."""
    reachable = all(trees.is_plain_folder(checkout / parent) for parent in trees.parents_of(path))
    return reachable and os.path.lexists(checkout / path) and not trees.is_plain_folder(checkout / path)


def _is_left_out(checkout: Path, path: str, staged: Mapping[str, index.Staged]) -> bool:
    """By a sparse checkout."""
    return path in staged and staged[path].skips_worktree and not os.path.lexists(checkout / path)


def _is_link(entry: Entry | None) -> bool:
    return bool(entry and entry.mode == trees.SUBMODULE_MODE)


def _staged_entry(staged: index.Staged | None) -> object:
    return staged and ("unmerged" if staged.unmerged else staged.entry)
