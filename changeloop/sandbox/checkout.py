"""Making and unregistering worktrees. Git races with itself there, so these take turns."""

import os
from pathlib import Path

from changeloop.contract.config import sandboxes_folder
from changeloop.contract.schema import Config
from changeloop.git import worktrees
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git
from changeloop.sandbox import links
from changeloop.store import files
from changeloop.store.project import Project


def register(project: Project, path: Path, start: str, *, detach: bool = False) -> None:
    """Add a worktree that has no files yet."""
    litters = not path.parent.exists() and any((folder / ".git").exists() for folder in path.parent.parents)
    path.parent.mkdir(parents=True, exist_ok=True)
    if litters or path.parent.is_relative_to(project.home):
        files.ignore_everything_in(path.parent)
    with project.locks.hold("worktrees"):
        _drop_half_registered(project, path)
        worktrees.add_empty(project.git, path, start, detach=detach)
    worktrees.share_keys(path)


def fill(path: Path, tree: str) -> None:
    """Make a worktree's index and tracked files those of a tree. Only for a worktree that holds nobody's work."""
    worktrees.share_keys(path)
    whole = Git(path).using("core.sparseCheckout=false", "core.splitIndex=false", "checkout.workers=0")
    whole.run("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)


def unregister(project: Project, path: Path) -> None:
    with project.locks.hold("worktrees"):
        if folder := worktrees.registration(project.common, path):
            # Git takes a folder without this file for no worktree, so a kill halfway confuses nothing.
            (folder / "gitdir").unlink()
            files.delete(folder)
        _drop_half_registered(project, path)


def listed(project: Project) -> list[worktrees.Worktree]:
    with project.locks.hold("worktrees"):
        for folder, path in unreachable(project).items():
            _follow_move(project, folder, path)
        return worktrees.listed(project.git)


def unreachable(project: Project) -> dict[Path, Path]:
    """The git folders whose worktrees are not where the repository believes them to be, with those places."""
    return {folder: path for folder, path in links.registrations(project.common).items() if git_folder(path) != folder}


def roots(project: Project, config: Config) -> list[Path]:
    """The folders in which any version of the project's code may lie."""
    return [project.home, sandboxes_folder(project, config), *(worktree.path for worktree in listed(project))]


def _follow_move(project: Project, folder: Path, old: Path) -> None:
    """Link a worktree of the user's again that has moved along with the repository, or has stayed behind."""
    branch = links.branch_of(folder) or ""
    if not branch.startswith("refs/heads/") or branch.startswith("refs/heads/change/"):
        return  # a scratch or a sandbox, for which `cl doctor` has its own repair
    around = (project.common, *project.common.parents)
    for place in (old, *(anchor / old.relative_to(top) for anchor in around for top in old.parents)):
        pointed = git_folder(place)
        if not pointed or links.registration_of(project.common, place) != folder:
            continue
        if place == old or os.path.relpath(old, pointed) == os.path.relpath(place, folder):
            links.relink(folder, place)
            return


def _drop_half_registered(project: Project, path: Path) -> None:
    folder = project.common / "worktrees" / path.name
    if folder.is_dir() and not ((folder / "gitdir").is_file() and (folder / "gitdir").stat().st_size):
        files.delete(folder)
