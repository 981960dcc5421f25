"""The worktrees in which checks run. Each holds exactly the tree being proven, and what setup made or keeps.

Their locks are also the limit on jobs across processes.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract import patterns
from changeloop.contract.config import sandboxes_folder
from changeloop.git import index, refs, trees, worktrees
from changeloop.git.process import Git, GitError
from changeloop.sandbox import checkout, copies, editable, setup, shell
from changeloop.sandbox.worktree import own_git_folder
from changeloop.store import files, locks, work
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

PREFIX = "_scratch"

_MARKS = ("pyvenv.cfg", "conda-meta", ".git")
_MOST_FILES_NOTED = 5000


def pool_size(config: "Config", asked: int | None = None) -> int:
    return config.jobs or max(asked or 0, min(8, max(2, os.cpu_count() or 1)))


@contextmanager
def borrowed(project: Project, config: "Config", tree: str, size: int) -> Iterator["Scratch"]:
    key = setup.key_parts(project, config, tree)
    pool = [Scratch(project, config, f"{PREFIX}{number}") for number in range(1, size + 1)]
    pool.sort(key=lambda scratch: (scratch.noted.get("setup") != key, scratch.noted.get("tree") != tree))
    say_once = cache(lambda: project.progress.note(f"Waiting: {size} checks are running already."))

    def waiting() -> None:
        shell.refuse_if_stopping()
        say_once()

    with locks.any_of([project.lock_file(scratch.name) for scratch in pool], waiting) as position:
        yield Scratch(project, config, pool[position].name)


class Scratch:
    def __init__(self, project: Project, config: "Config", name: str) -> None:
        self.project = project
        self.config = config
        self.name = name
        self.path = sandboxes_folder(project, config) / name
        self.git = Git(self.path)
        self.noted = work.recall(project, name, "scratch")

    def hold(self, tree: str, parent: str, log: Path) -> str:
        """Hold a tree, set up. Says what went wrong, if setup failed."""
        key = setup.key_parts(self.project, self.config, tree)
        is_set_up = self.noted.get("setup") == key and self.noted.get("installed") in (None, tree)
        made = self.noted["made"] if is_set_up else []
        commit = refs.working_commit(self.project.git, tree, [parent])
        if not self._reuse(commit, tree, made):
            is_set_up = False
            self.discard()
            checkout.register(self.project, self.path, commit, detach=True)
            checkout.fill(self.path, tree)
            worktrees.update_submodules(self.path)
        brought = copies.bring(self.project, list(copies.digests(self.project, self.config)), self.path)
        if not is_set_up:
            self._note(tree=tree)
            if self.config.setup.run:
                self.project.progress.note("Setting a scratch up.")
            if failure := setup.run(self.config, self.path, log):
                return failure
            if rewritten := self.rewritten(tree):
                self.project.progress.note(
                    f"Setup rewrote {', '.join(rewritten[:3])}. The check gets them as they were."
                )
                checkout.fill(self.path, tree)
            made = [path for top in index.untracked(self.git) for path in self._files_in(top) if path not in brought]
            log.write_bytes(b"")
        # A copy of the project that setup installed goes stale with any edit, whatever setup's inputs say.
        installed = tree if editable.holds_installed_copy(self.path) else None
        self._note(tree=tree, setup=key, made=made, installed=installed)
        return ""

    def rewritten(self, tree: str) -> list[str]:
        """The tracked files that no longer are the tree's, whether or not the index was told."""
        staged = self.git.start("diff-index", "--cached", "-z", "--name-only", tree)
        return sorted({*index.modified(self.git), *staged.fields()})

    def discard(self) -> None:
        self._note()
        checkout.unregister(self.project, self.path)
        files.delete(self.path)

    def _reuse(self, commit: str, tree: str, made: list[str]) -> bool:
        """Bring the worktree to another tree, unless the last check left it in a state that cannot be trusted."""
        folder = own_git_folder(self.project, self.path)
        try:
            if not folder or not self.noted.get("tree") or self._needs_every_file_written(tree):
                return False
            self.git.run("update-ref", "--no-deref", "HEAD", commit)
            checkout.fill(self.path, tree)
            if (self.path / ".gitmodules").is_file():
                worktrees.update_submodules(self.path, "--force")
                if not made:
                    worktrees.command(self.git, "submodule", "foreach", "--recursive", "git clean -ffdxq")
            self._sweep(index.untracked(self.git), set(made), self._on_the_way(made))
        except GitError:
            return False
        return True

    def _needs_every_file_written(self, tree: str) -> bool:
        """Git skips a file that a check flagged in the index, and does not convert files anew under new attributes."""
        flagged = any(not row.startswith("H") for row in self.git.fields("ls-files", "-z", "-v"))
        changed = trees.differences(self.project.git, self.noted["tree"], tree) if tree != self.noted["tree"] else {}
        return flagged or any(path.rpartition("/")[2] == ".gitattributes" for path in changed)

    def _files_in(self, path: str) -> list[str]:
        """What setup made at a path. Only an environment counts whole, since checks write into other folders."""
        if _is_bytecode(path):
            return []
        place = self.path / path
        if not path.endswith("/") or place.name == "node_modules" or any((place / mark).exists() for mark in _MARKS):
            return [path]
        inside = [inner for child in _children(self.path, path) for inner in self._files_in(child)]
        return [f"{path}.", *inside] if len(inside) < _MOST_FILES_NOTED else [path]

    def _on_the_way(self, made: list[str]) -> set[str]:
        wanted = [*made, *(f"{patterns.root_of(pattern)}/" for pattern in self.config.setup.keep)]
        return {f"{folder}/" for path in wanted for folder in trees.parents_of(path)}

    def _sweep(self, untracked: Iterable[str], made: set[str], on_the_way: set[str]) -> None:
        listed = [path for path in untracked if made.isdisjoint([path, *(f"{up}/" for up in trees.parents_of(path))])]
        for path in set(listed).difference(patterns.select(self.config.setup.keep, listed)):
            if path in on_the_way:
                self._sweep(_children(self.path, path), made, on_the_way)
            else:
                files.delete(self.path / path)

    def _note(self, **facts: object) -> None:
        self.noted = facts
        work.note(self.project, self.name, "scratch", facts)


def _children(root: Path, folder: str) -> list[str]:
    return [folder + child.name + "/" * trees.is_plain_folder(child) for child in (root / folder).iterdir()]


def _is_bytecode(path: str) -> bool:
    return path.endswith(("__pycache__/", ".pyc"))
