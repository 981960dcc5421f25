"""A change's worktree, and the proof that a folder still is that worktree."""

import os
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git
from changeloop.store.project import Project


class Sandbox(NamedTuple):
    change: str
    path: Path

    @property
    def branch(self) -> str:
        return f"change/{self.change}"

    @property
    def ref(self) -> str:
        return refs.branch_ref(self.branch)

    @property
    def git(self) -> Git:
        return Git(self.path)


def own_git_folder(project: Project, path: Path) -> Path | None:
    """The git folder of a worktree of this very repository, if the two point at each other."""
    folder = git_folder(path)
    if not folder or folder.parent != project.common / "worktrees" or not (folder / "gitdir").is_file():
        return None
    pointer = folder / os.fsdecode((folder / "gitdir").read_bytes()).rstrip("\n")
    return folder if pointer.resolve() == path.resolve() / ".git" else None


def verify(project: Project, sandbox: Sandbox) -> Path:
    """The sandbox's git folder. Without this, git could be aimed at a repository around it or at another branch."""
    if not sandbox.path.is_dir():
        fix = f"`cl change restore {sandbox.change}` brings its last snapshot back."
        raise Refusal("sandbox-missing", f"The sandbox {sandbox.path} is gone.", fix)
    folder = own_git_folder(project, sandbox.path)
    if not folder:
        message = f"The sandbox {sandbox.path} has lost its link to the repository."
        raise Refusal("sandbox-unlinked", message, "Run `cl doctor --fix`. The files stay as they are.")
    if (folder / "HEAD").read_bytes() != f"ref: {sandbox.ref}\n".encode():
        current = refs.current_branch(sandbox.git)
        if current != sandbox.branch:
            raise Refusal(
                "sandbox-switched",
                f"The sandbox {sandbox.path} is on {current or 'no branch'}, not on {sandbox.branch}.",
                f"Finish any rebase there, or run `git -C {quote(str(sandbox.path))} switch {sandbox.branch}`.",
            )
    return folder
