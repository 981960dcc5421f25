"""The ignored files that setup made in a sandbox. While one is as setup left it, setup can make it again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox import submodules
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import work
from changeloop.store.project import Project

_TOPIC = "setup-products"


class Stamp(NamedTuple):
    inode: int
    mode: int
    size: int
    modified: int
    changed: int | None  # None for a hard link, whose ctime moves whenever an installer links it elsewhere

    def matches(self, facts: os.stat_result) -> bool:
        now = (facts.st_ino, facts.st_mode, facts.st_size, facts.st_mtime_ns)
        return self[:4] == now and self.changed in (None, facts.st_ctime_ns)


@contextmanager
def recording(project: Project, sandbox: Sandbox) -> Iterator[None]:
    """Wraps one run of the setup command. A file that was somebody's work before the run stays their work."""
    products = recorded(project, sandbox)
    before = _ignored_files(sandbox)
    theirs = {path: facts.st_ino for path, facts in before if path not in products or not products[path].matches(facts)}
    try:
        yield
    finally:
        # Without a record more goes to the trash, which is no reason to fail.
        with suppress(Refusal, OSError):
            _record(project, sandbox, products, theirs)


def recorded(project: Project, sandbox: Sandbox) -> dict[str, Stamp]:
    return {path: Stamp(*row) for path, row in work.recall(project, sandbox.change, _TOPIC).items()}


def ignored_paths(sandbox: Sandbox) -> list[str]:
    """Those of its submodules too. A wholly ignored folder is one entry, which ends in a slash."""
    ignored = index.ignored(sandbox.git)
    for path in submodules.checked_out(sandbox):
        ignored += (f"{path}/{inner}" for inner in index.ignored(Git(sandbox.path / path)))
    return ignored


def _record(project: Project, sandbox: Sandbox, earlier: dict[str, Stamp], theirs: dict[str, int]) -> None:
    # An entry that no longer matches stays, to tell that setup makes a file at this path.
    products = {path: stamp for path, stamp in earlier.items() if path in theirs}
    their_inodes = set(theirs.values())  # setup may have moved their file
    # On a later run somebody is at work here, and a new file outside any ignored folder may be theirs.
    doubtful = set()
    if earlier:
        doubtful = set(ignored_paths(sandbox)).difference(earlier)
    for path, facts in _ignored_files(sandbox):
        if path not in theirs and path not in doubtful and facts.st_ino not in their_inodes:
            products[path] = _stamp(facts)
    work.note(project, sandbox.change, _TOPIC, {path: list(stamp) for path, stamp in products.items()})


def _stamp(facts: os.stat_result) -> Stamp:
    stamp = Stamp(facts.st_ino, facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
    if facts.st_nlink > 1:
        return stamp._replace(changed=None)
    return stamp


def _ignored_files(sandbox: Sandbox) -> Iterator[tuple[str, os.stat_result]]:
    for path in ignored_paths(sandbox):
        place, name = sandbox.path / path, path.rstrip("/")
        with suppress(OSError):
            if trees.is_plain_folder(place):
                yield from _files_below(place, name)
            else:
                yield name, place.lstat()


def _files_below(folder: Path | str, name: str) -> Iterator[tuple[str, os.stat_result]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files_below(entry.path, f"{name}/{entry.name}")
            else:
                yield f"{name}/{entry.name}", entry.stat(follow_symlinks=False)
