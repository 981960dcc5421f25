"""Worktrees and submodules."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.git import modules
from changeloop.git.discovery import common_folder, git_folder, locate
from changeloop.git.process import Git


class Worktree(NamedTuple):
    path: Path
    branch: str | None  # a full ref name


def listed(git: Git) -> list[Worktree]:
    """The worktrees that have files on disk, for a git that runs in the main checkout."""
    found: list[Worktree] = []
    for number, block in enumerate(git.run("worktree", "list", "--porcelain", "-z").split("\0\0")):
        facts = dict(line.partition(" ")[::2] for line in block.split("\0"))
        if "worktree" in facts and "bare" not in facts:
            # Where the git folder lies apart, as in a submodule, git names it in place of the main checkout.
            found.append(Worktree(Path(facts["worktree"]) if number else git.directory, facts.get("branch")))
    return [worktree for worktree in found if git_folder(worktree.path)]


def add_empty(git: Git, path: Path, start: str, *, detach: bool) -> None:
    """Register a worktree without its files, which will be complete even where the main checkout is sparse."""
    flags = ("--quiet", "--force", "--force", "--no-checkout", *(["--detach"] if detach else []))
    git.using("core.sparseCheckout=false").porcelain("worktree", "add", *flags, "--", str(path), start)


def registration(common: Path, path: Path) -> Path | None:
    """The git folder that the repository keeps for the worktree at a path, whether or not that path exists."""
    return _registered(common).get(path.resolve())


def share_keys(worktree: Path) -> None:
    """Filters such as git-crypt and transcrypt look for their keys in each worktree's own git folder.

    Each file gets a link of its own, so that locking a sandbox cannot delete the user's key.
    """
    own = git_folder(worktree)
    if not own:
        return
    common = common_folder(own)
    # In a bare repository, the user has unlocked one of the worktrees.
    for holder in (common, *common.glob("worktrees/*")):
        for key in holder.glob("*crypt*/**/*"):
            link = own / key.relative_to(holder)
            if key.is_file() and (holder == common or not key.is_symlink()) and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.unlink(missing_ok=True)
                link.symlink_to(os.path.relpath(key, link.parent))


def update_submodules(worktree: Path, *flags: str) -> None:
    if (worktree / ".gitmodules").is_file():
        common, home, _ = locate(worktree)
        linked = _registered(common)
        _update_submodules(worktree, [home, *linked], [common, *linked.values()], flags)


def _update_submodules(worktree: Path, checkouts: list[Path], stores: list[Path], flags: tuple[str, ...]) -> None:
    """A submodule that is not checked out anywhere may still have its store below one of these git folders."""
    declared = {}
    for submodule in modules.declared(worktree):
        places = [checkout / submodule.path for checkout in checkouts]
        sources = [*filter(None, map(git_folder, places)), *(store / "modules" / submodule.name for store in stores)]
        modules.supply(worktree, submodule, sources)
        declared[worktree / submodule.path] = (places, sources)
    # A submodule beside the repository is no more to be feared than the project's checks, which cl runs too.
    git = Git(worktree).using("protocol.file.allow=always")
    git.porcelain("submodule", "update", "--init", "--checkout", "--quiet", *flags)
    for inner, (places, sources) in declared.items():
        if (inner / ".gitmodules").is_file():
            _update_submodules(inner, places, sources, flags)


def _registered(common: Path) -> dict[Path, Path]:
    """The place of each linked worktree, with its git folder."""
    found: dict[Path, Path] = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):  # it has just been removed
            marker = pointer.parent / os.fsdecode(pointer.read_bytes()).rstrip("\n")
            found.setdefault(marker.resolve().parent, pointer.parent)
    return found
