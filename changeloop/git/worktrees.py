"""Worktrees, branches and submodules, through GitPython's command layer. Its object layer fails on real repositories."""

import os
from pathlib import Path
from typing import NamedTuple

from git.cmd import Git as CommandLayer
from git.exc import GitCommandNotFound

from changeloop.git.discovery import git_folder
from changeloop.git.process import Git, GitError

# The files by which git remembers an operation under way, and where each names the branch it works on.
_OPERATIONS = {"rebase-merge/head-name": "rebase", "rebase-apply/head-name": "rebase", "BISECT_START": "bisect"}
_HEAD_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-apply/applying": "am",
}


class Worktree(NamedTuple):
    path: Path
    branch: str | None  # a full ref name


def command(git: Git, *args: str) -> str:
    settings = [word for setting in git.settings for word in ("-c", setting)]
    try:
        code, out, err = CommandLayer(git.directory).execute(  # type: ignore[call-overload]
            ["git", *settings, *args],
            env=git.env,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
        )
    except GitCommandNotFound as error:
        raise GitError(args[0], str(error)) from error
    if code:
        raise GitError(" ".join(args[:2]), err)
    return os.fsdecode(out)


def listed(git: Git) -> list[Worktree]:
    """The worktrees that have files on disk."""
    found = []
    for block in command(git, "worktree", "list", "--porcelain", "-z").split("\0\0"):
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "worktree" in facts and "bare" not in facts:
            path = Path(facts["worktree"])
            # Where the git folder lies apart, as in a submodule, git names it in place of the main checkout.
            found.append(Worktree(path if found or git_folder(path) else git.directory, facts.get("branch")))
    return [worktree for worktree in found if git_folder(worktree.path)]


def add(git: Git, path: Path, branch: str) -> None:
    """Check a branch out in full, even where the main checkout is sparse."""
    command(
        git.using("core.sparseCheckout=false"), "worktree", "add", "--quiet", "--force", "--force", str(path), branch
    )
    _drop_sparseness(path)


def add_empty(git: Git, path: Path, commit: str) -> None:
    flags = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
    command(git.using("core.sparseCheckout=false"), "worktree", "add", *flags, str(path), commit)
    _drop_sparseness(path)


def repair(git: Git, path: Path) -> None:
    command(git, "worktree", "repair", str(path))


def registration(common: Path, path: Path) -> Path | None:
    """The git folder that the repository keeps for the worktree at a path, whether or not that path exists."""
    for pointer in common.glob("worktrees/*/gitdir"):
        if (pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve() == path.resolve() / ".git":
            return pointer.parent
    return None


def update_submodules(worktree: Path) -> None:
    if (worktree / ".gitmodules").is_file():
        command(Git(worktree), "submodule", "update", "--init", "--recursive", "--force", "--checkout", "--quiet")


def operation_on(worktree: Worktree, ref: str) -> str | None:
    """What the user is in the middle of doing to a branch there. During a rebase it looks not checked out."""
    folder = git_folder(worktree.path)
    if folder is None:
        return None
    for name, operation in _OPERATIONS.items():
        marker = folder / name
        if marker.is_file() and os.fsdecode(marker.read_bytes()).strip() in (ref, ref.removeprefix("refs/heads/")):
            return operation
    also_moved = folder / "rebase-merge/update-refs"
    if also_moved.is_file() and os.fsencode(ref) in also_moved.read_bytes().splitlines():
        return "rebase"
    if worktree.branch == ref:
        return next((operation for name, operation in _HEAD_OPERATIONS.items() if (folder / name).exists()), None)
    return None


def _drop_sparseness(path: Path) -> None:
    git = Git(path)
    if (
        git.setting("core.sparseCheckout", "bool") == "true"
        and git.setting("extensions.worktreeConfig", "bool") == "true"
    ):
        git.run("config", "--worktree", "core.sparseCheckout", "false")
