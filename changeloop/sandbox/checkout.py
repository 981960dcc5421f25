"""Making and unregistering worktrees. Git races with itself there, so these take turns."""

from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract.config import sandboxes_folder
from changeloop.git import worktrees
from changeloop.git.process import Git
from changeloop.store import files, locks
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def register(project: Project, path: Path, start: str, *, detach: bool = False) -> None:
    """Add a worktree that has no files yet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.parent.is_relative_to(project.home):
        files.ignore_everything_in(path.parent)
    with locks.brief(project.lock_file("worktrees")):
        _drop_half_registered(project, path)
        worktrees.add_empty(project.git, path, start, detach=detach)


def fill(path: Path, tree: str) -> None:
    """Make a worktree's index and tracked files those of a tree. Only for a worktree that holds nobody's work."""
    whole = Git(path).using("core.sparseCheckout=false", "core.splitIndex=false", "checkout.workers=0")
    whole.run("read-tree", "--reset", "-u", "--no-recurse-submodules", tree)


def unregister(project: Project, path: Path) -> None:
    with locks.brief(project.lock_file("worktrees")):
        if folder := worktrees.registration(project.common, path):
            # Git takes a folder without this file for no worktree, so a kill halfway confuses nothing.
            (folder / "gitdir").unlink()
            files.delete(folder)
        _drop_half_registered(project, path)


def listed(project: Project) -> list[worktrees.Worktree]:
    with locks.brief(project.lock_file("worktrees")):
        return worktrees.listed(project.git)


def roots(project: Project, config: "Config") -> list[Path]:
    """The folders in which any version of the project's code may lie."""
    return [project.home, sandboxes_folder(project, config), *(worktree.path for worktree in listed(project))]


def _drop_half_registered(project: Project, path: Path) -> None:
    folder = project.common / "worktrees" / path.name
    if folder.is_dir() and not ((folder / "gitdir").is_file() and (folder / "gitdir").stat().st_size):
        files.delete(folder)
