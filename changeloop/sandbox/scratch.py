"""The worktrees in which checks run. Their locks are also the limit on jobs across processes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from changeloop.contract.config import sandboxes_folder
from changeloop.contract.schema import Config
from changeloop.git import index, refs, trees, worktrees
from changeloop.git.process import Git, GitError
from changeloop.sandbox import checkout, shell
from changeloop.sandbox.worktree import own_git_folder
from changeloop.store import files, records, work
from changeloop.store.project import Project

PREFIX = "_scratch"
TOOLS_PREFIX = "_tools"
_TEMPLATE_PREFIX = "_template"


def is_name(name: str) -> bool:
    return bool(re.fullmatch(rf"{PREFIX}\d+|{TOOLS_PREFIX}(-[a-z]+)?|{_TEMPLATE_PREFIX}-[0-9a-f]{{8}}", name))


def template_name(project: Project) -> str:
    """One that no installed package contains."""
    return f"{_TEMPLATE_PREFIX}-{records.digest(str(project.common))[:8]}"


def pool_size(config: Config, asked: int | None = None) -> int:
    return config.jobs or max(asked or 0, min(8, max(2, os.cpu_count() or 1)))


@contextmanager
def borrowed(project: Project, config: Config, stages: list[str], size: int) -> Iterator["Scratch"]:
    """The first that is free, starting with those that have been through most of these stages of the setup."""

    def stages_done(scratch: Scratch) -> int:
        return len(set(stages).intersection(key for key, _ in scratch.stages))

    pool = [Scratch(project, config, f"{PREFIX}{number}") for number in range(1, size + 1)]
    pool.sort(key=stages_done, reverse=True)
    waiting = f"Waiting: {size} checks are running already."
    with project.locks.first_free([scratch.name for scratch in pool], waiting, shell.refuse_if_stopping) as name:
        yield Scratch(project, config, name)


class Scratch:
    def __init__(self, project: Project, config: Config, name: str) -> None:
        self.project = project
        self.name = name
        self.path = sandboxes_folder(project, config) / name
        self.git = Git(self.path)
        noted = work.recall(project, name, "state")
        is_in_place = noted.get("path") == str(self.path)  # an environment names its own path, so it cannot move
        self.tree: str = noted["tree"] if is_in_place else ""
        # Each finished stage of the setup: its key, and the whole tree's digest if it has read more than that covers.
        self.stages: list[tuple[str, str]] = [tuple(stage) for stage in noted["stages"]] if is_in_place else []

    def check_out(self, tree: str, parent: str) -> None:
        """Make the tracked files those of a tree. A worktree that cannot be trusted is made anew, without its setup."""
        commit = refs.working_commit(self.project.git, tree, [parent])
        if not self._reuse(commit, tree):
            self.discard()
            checkout.register(self.project, self.path, commit, detach=True)
            checkout.fill(self.path, tree)
            worktrees.update_submodules(self.path)
        self.note(tree, self.stages)

    def rewritten(self) -> list[str]:
        """The tracked files that no longer are the tree's, whether or not the index was told."""
        staged = self.git.start("diff-index", "--cached", "-z", "--name-only", self.tree)
        return sorted({*index.modified(self.git), *staged.fields()})

    def note(self, tree: str, stages: list[tuple[str, str]]) -> None:
        self.tree, self.stages = tree, stages
        work.note(self.project, self.name, "state", {"path": str(self.path), "tree": tree, "stages": stages})

    def discard(self) -> None:
        self.note("", [])
        checkout.unregister(self.project, self.path)
        files.delete(self.path)

    def _reuse(self, commit: str, tree: str) -> bool:
        try:
            if not own_git_folder(self.project, self.path) or not self.tree or self._needs_every_file_written(tree):
                return False
            self.git.run("update-ref", "--no-deref", "HEAD", commit)
            checkout.fill(self.path, tree)
            worktrees.update_submodules(self.path, "--force")
        except GitError:
            return False
        return True

    def _needs_every_file_written(self, tree: str) -> bool:
        """Git skips a file that a check flagged in the index, and does not convert files anew under new attributes."""
        if any(not row.startswith("H") for row in self.git.fields("ls-files", "-z", "-v")):
            return True
        changed = trees.differences(self.project.git, self.tree, tree) if tree != self.tree else {}
        folders = {path.removesuffix(".gitattributes") for path in changed if f"/{path}".endswith("/.gitattributes")}
        if not folders:
            return False
        staying = (path for path in trees.listing(self.project.git, tree) if path not in changed)
        return any(path.startswith(tuple(folders)) for path in staying)
