"""Worktrees and submodules, through GitPython's command layer. Its object layer fails on real repositories."""

import os
from pathlib import Path
from typing import NamedTuple

from changeloop.git.discovery import git_folder
from changeloop.git.process import Git, GitError


class Worktree(NamedTuple):
    path: Path
    branch: str | None  # a full ref name


def command(git: Git, *args: str) -> str:
    from git.cmd import Git as CommandLayer
    from git.exc import GitCommandNotFound

    settings = [word for setting in git.settings for word in ("-c", setting)]
    try:
        code, out, err = CommandLayer(git.directory).execute(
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
    found: list[Worktree] = []
    for block in git.run("worktree", "list", "--porcelain", "-z").split("\0\0"):
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "worktree" in facts and "bare" not in facts:
            path = Path(facts["worktree"])
            # Where the git folder lies apart, as in a submodule, git names it in place of the main checkout.
            found.append(Worktree(path if found or git_folder(path) else git.directory, facts.get("branch")))
    return [worktree for worktree in found if git_folder(worktree.path)]


def add_empty(git: Git, path: Path, start: str, *, detach: bool) -> None:
    """Register a worktree without its files, which will be complete even where the main checkout is sparse."""
    flags = ("--quiet", "--force", "--force", "--no-checkout", *(["--detach"] if detach else []))
    command(git.using("core.sparseCheckout=false"), "worktree", "add", *flags, "--", str(path), start)


def repair(git: Git, path: Path) -> None:
    command(git, "worktree", "repair", str(path))


def registration(common: Path, path: Path) -> Path | None:
    """The git folder that the repository keeps for the worktree at a path, whether or not that path exists."""
    for pointer in common.glob("worktrees/*/gitdir"):
        if (pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")).resolve() == path.resolve() / ".git":
            return pointer.parent
    return None


def update_submodules(worktree: Path, *flags: str) -> None:
    if (worktree / ".gitmodules").is_file():
        # A submodule beside the repository is no more to be feared than the project's checks, which cl runs too.
        git = Git(worktree).using("protocol.file.allow=always")
        command(git, "submodule", "update", "--init", "--recursive", "--checkout", "--quiet", *flags)
