"""Health checks for the links to sandboxes and scratches, which break when either end moves."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from changeloop.change import locating, registry
from changeloop.change.branches import current_config
from changeloop.contract.config import sandboxes_folder
from changeloop.errors import Refusal
from changeloop.maintenance.finding import Finding
from changeloop.sandbox import checkout, links, scratch
from changeloop.sandbox.worktree import own_git_folder
from changeloop.store import files, work
from changeloop.store.project import Project


def check_links(project: Project) -> Iterator[Finding]:
    folders = []
    with suppress(Refusal):  # the config's own check reports that
        folders.append(sandboxes_folder(project, current_config(project)))
    for change in registry.all_changes(project):
        path = locating.search_sandbox(project, change, folders[:1]).path
        if path.is_dir():
            folders.append(path.parent)
            if str(path) != change.place:
                message = f"The sandbox of {change.id} has moved to {path}."
                repair = partial(registry.note_move, project, change.id, path)
                yield Finding("sandbox-moved", message, "`cl doctor --fix` records that.", "warning", repair)
    yield from _scratches(project, folders)


def _scratches(project: Project, folders: list[Path]) -> Iterator[Finding]:
    for registration, path in links.registrations(project.common).items():
        is_scratch = scratch.is_name(path.name)
        if not is_scratch or own_git_folder(project, path) == registration or (registration / "locked").exists():
            continue
        with project.locks.if_free(path.name) as is_idle:
            if is_idle:
                message = f"The scratch {path} has moved, or lost its link to the repository."
                repair = partial(_discard_scratch, project, registration, path, folders)
                fix = "`cl doctor --fix` removes it, and the next run makes it anew."
                yield Finding("scratch-unlinked", message, fix, "warning", repair)


def _discard_scratch(project: Project, registration: Path, path: Path, folders: list[Path]) -> None:
    """It is not linked again, because its environment contains the old paths."""
    for place in (path, *(folder / path.name for folder in folders)):
        if links.registration_of(project.common, place) == registration:
            files.delete(place)
            files.delete(work.folder(project, path.name))
    checkout.unregister(project, path)
