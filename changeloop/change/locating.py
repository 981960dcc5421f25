"""Finding a change's sandbox, even after it or the project has moved."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote

from changeloop.change.record import Change
from changeloop.errors import Refusal
from changeloop.git.discovery import git_folder
from changeloop.sandbox import links
from changeloop.sandbox.worktree import Sandbox
from changeloop.store.project import Project

_DEFAULT_SUFFIX = ".sandboxes"


def sandbox_of(project: Project, change: Change) -> Sandbox:
    """If the project or its sandboxes have moved to a likely place, the links between them are written anew."""
    if change.borrowed and change.phase == "open":
        return _borrowed(project, Sandbox(change.id, Path(change.borrowed.path), change.borrowed.branch))
    recorded, beside = Path(change.sandbox_path), Path(os.path.normpath(project.home / change.sandbox_from_home))
    renamed = beside
    if beside.parent.name.endswith(_DEFAULT_SUFFIX):  # that folder is named after the project
        renamed = beside.parent.with_name(project.home.name + _DEFAULT_SUFFIX) / change.id
    for path in (beside, recorded, renamed):
        if links.relink_if_moved(project.common, path):
            return Sandbox(change.id, path)
    for place in (project.here, _registered_place(project, change)):
        if place and place.name == change.id and _is_elsewhere_at(project, change, place):
            return Sandbox(change.id, place)
    for path in (beside, recorded):
        if path.is_dir():
            return Sandbox(change.id, path)
    if change.ending and renamed.parent.is_dir() and not beside.parent.is_dir():
        return Sandbox(change.id, renamed)  # where `restore` should put it
    return Sandbox(change.id, beside)


def search_sandbox(project: Project, change: Change, likely_folders: Sequence[Path] = ()) -> Sandbox:
    """As `sandbox_of`, but one that should exist is looked for in the folders around, which takes a while."""
    sandbox = sandbox_of(project, change)
    registered = _registered_place(project, change)
    if sandbox.borrowed or sandbox.path.is_dir() or (change.phase != "open" and not registered):
        return sandbox
    for path in _namesakes(project, change, likely_folders):
        if _is_elsewhere_at(project, change, path) or (not registered and _was_pruned_at(project, change, path)):
            return Sandbox(change.id, path)
    return sandbox


def refuse_if_astray(project: Project, change: Change, place: Path) -> None:
    """A folder that may be the sandbox could have later work than the last snapshot, so nothing is rebuilt."""
    registered = _registered_place(project, change)
    strays = [("git worktree move", registered)] if registered and (registered / ".git").is_file() else []
    for path in _namesakes(project, change):
        folder = links.registration_of(project.common, path)
        if folder and _is_on_branch(folder, change) and not _is_another_projects(project, change, path):
            strays.append(("mv", path))
    for verb, path in strays[:1]:
        message = f"The sandbox {place} is gone, but {path} is on its branch, and may have later work."
        command = f"mkdir -p {quote(str(place.parent))} && {verb} {quote(str(path))} {quote(str(place))}"
        fix = "If that is the sandbox, run `{command}`. Otherwise remove it, and run this again."
        raise Refusal("sandbox-astray", message, fix, command=command)


def _borrowed(project: Project, sandbox: Sandbox) -> Sandbox:
    """It is followed only where git knows of the move."""
    if sandbox.path.is_dir():
        return sandbox
    places = (
        path for folder, path in links.registrations(project.common).items() if links.branch_of(folder) == sandbox.ref
    )
    return sandbox._replace(path=next(places, sandbox.path))


def _namesakes(project: Project, change: Change, likely_folders: Sequence[Path] = ()) -> Iterator[Path]:
    roots = [*likely_folders, *project.home.parents[:2], *Path(change.sandbox_path).parents[:3]]
    return links.search((root for root in roots if root != root.parent), change.id)


def _registered_place(project: Project, change: Change) -> Path | None:
    for folder, path in links.registrations(project.common).items():
        if _is_on_branch(folder, change):
            return path
    return None


def _is_elsewhere_at(project: Project, change: Change, path: Path) -> bool:
    """Away from the usual places, a folder of this name may be the user's own worktree, or another project's."""
    folder, pointed = links.registration_of(project.common, path), git_folder(path)
    if not folder or not pointed or not _is_on_branch(folder, change):
        return False
    if pointed != folder and not links.was_checked_out_for(folder, path):
        return False
    return links.relink_if_moved(project.common, path)


def _was_pruned_at(project: Project, change: Change, path: Path) -> bool:
    """Git forgets a worktree that has moved. Its `.git` still names this repository, by its old or new place."""
    pointed = git_folder(path)
    if not pointed or pointed.exists():
        return False
    old_home = Path(str(Path(change.sandbox_path).parent).removesuffix(_DEFAULT_SUFFIX))
    return pointed.parent.parent in (project.common, old_home, old_home / ".git")


def _is_another_projects(project: Project, change: Change, path: Path) -> bool:
    """It lies in the usual folder of the repository that it points at, whose name this project has never had."""
    pointed, ours = git_folder(path), (Path(change.sandbox_path).parent.name, project.home.name + _DEFAULT_SUFFIX)
    usual = pointed and [Path(f"{home}{_DEFAULT_SUFFIX}") for home in pointed.parents[1:3]]
    return path.parent in (usual or ()) and path.parent.name not in ours


def _is_on_branch(registration: Path, change: Change) -> bool:
    return links.branch_of(registration) == Sandbox(change.id, Path()).ref
