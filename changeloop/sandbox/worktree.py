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
    borrowed: str = ""  # the branch of a worktree that cl did not make, or `HEAD` for a checkout on any branch

    @property
    def branch(self) -> str:
        return self.borrowed or f"change/{self.change}"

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
        fix = "`{command}` brings its last snapshot back."
        raise Refusal(
            "sandbox-missing",
            f"The sandbox {sandbox.path} is gone.",
            fix,
            command=f"cl change restore {sandbox.change}",
        )
    if sandbox.borrowed == "HEAD" and (folder := git_folder(sandbox.path)):
        return folder
    folder = own_git_folder(project, sandbox.path)
    if not folder and sandbox.borrowed:
        message = f"The worktree {sandbox.path} has lost its link to the repository."
        raise Refusal("worktree-unlinked", message, "Run `{command}` there.", command="git worktree repair")
    if not folder:
        message = f"The sandbox {sandbox.path} has lost its link to the repository."
        fix = "Run `{command}`. The files stay as they are."
        raise Refusal("sandbox-unlinked", message, fix, command="cl doctor --fix")
    if (folder / "HEAD").read_bytes() != os.fsencode(f"ref: {sandbox.ref}\n"):
        current = refs.current_branch(sandbox.git)
        if current != sandbox.branch:
            message = f"The sandbox {sandbox.path} is on {current or 'no branch'}, not on {sandbox.branch}."
            command = f"git -C {quote(str(sandbox.path))} switch {quote(sandbox.branch)}"
            fix = "Finish any rebase there, or run `{command}`. If you renamed the branch, give it its old name back."
            raise Refusal("sandbox-switched", message, fix, command=command)
    return folder
