"""The register of changes: which exist, and what was decided about them."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from changeloop.change.locating import sandbox_of
from changeloop.change.markers import borrowing
from changeloop.change.record import Change
from changeloop.errors import Invalid, Refusal, did_you_mean, listing
from changeloop.store import records
from changeloop.store.codec import Mismatch, from_json, to_json
from changeloop.store.project import Project
from changeloop.store.records import Damaged

LONGEST_ID = 100


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9-]*", text)) and text != "archive" and len(text) <= LONGEST_ID


def find(project: Project, change_id: str) -> Change | None:
    record = records.read(_file(project, change_id)) if is_id(change_id) else None
    if record is None:
        return None
    try:
        return from_json(Change, record)
    except Mismatch as error:
        raise Damaged(_file(project, change_id), str(error)) from error


def load(project: Project, change_id: str | None) -> Change:
    """The change that is named, or else the one in whose sandbox the command was given."""
    if change := find(project, change_id) if change_id is not None else here(project):
        return change
    known = [change.id for change in open_changes(project)]
    if change_id is None:
        code, message = "no-change-named", "No change is named, and this is not a sandbox."
    else:
        code, message = "unknown-change", f"There is no change `{change_id}`."
    if not known:
        raise Invalid(code, message, "Start one with `{command}`.", command='cl change new ID --why "..."')
    raise Invalid(code, message, did_you_mean(change_id, known) if change_id else f"Name one of: {listing(known, 20)}.")


def load_open(project: Project, change_id: str | None) -> Change:
    change = load(project, change_id)
    if change.phase == "opening":
        command = f"cl change {'restore' if change.ending else 'new'} {change.id}"
        message = f"Making the sandbox of {change.id} was cut short."
        raise Refusal("change-half-made", message, "Run `{command}` again.", command=command)
    if change.phase != "open":
        command = f"cl {'land --undo' if change.phase == 'archived' else 'change restore'} {change.id}"
        message = f"{change.id} is {change.phase}."
        raise Refusal("change-closed", message, "`{command}` opens it again.", command=command)
    return change


def here(project: Project) -> Change | None:
    return at(project, project.here) if project.here else None


def at(project: Project, worktree: Path) -> Change | None:
    """The change whose sandbox that is."""
    borrowers = borrowing(project) if worktree != project.home else []
    for change in filter(None, (find(project, name) for name in (*borrowers, worktree.name))):
        if sandbox_of(project, change).path == worktree:
            return change
    return None


def open_changes(project: Project) -> list[Change]:
    """Oldest first. A marker for each spares reading the closed ones."""
    return [change for change in _listed(project, "open") if change.phase in ("opening", "open")]


def all_changes(project: Project) -> list[Change]:
    return _listed(project, "changes")


def save(project: Project, change: Change) -> Change:
    marker = project.state / "open" / change.id
    if change.phase in ("opening", "open"):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.write_text("borrowed" if change.borrowed else "")
    records.write(_file(project, change.id), to_json(change), durable=True)
    if change.phase in ("archived", "abandoned"):
        marker.unlink(missing_ok=True)
    return change


def update(project: Project, change_id: str, edit: Callable[[Change], Change]) -> Change:
    with project.locks.hold("register"):
        return save(project, edit(load(project, change_id)))


def turn(project: Project, change_id: str) -> AbstractContextManager[None]:
    """The lock under which a change's sandbox is made, moved or removed."""
    return project.locks.hold(f"change-{change_id}", f"Waiting for another command on {change_id}.")


def forget(project: Project, change_id: str) -> None:
    _file(project, change_id).unlink(missing_ok=True)
    (project.state / "open" / change_id).unlink(missing_ok=True)


def note_move(project: Project, change_id: str, path: Path) -> Change:
    change, relative = load(project, change_id), os.path.relpath(path, project.home)
    if (borrowed := change.borrowed) and change.phase == "open":
        return update(project, change_id, lambda now: now._replace(borrowed=borrowed._replace(path=str(path))))
    return update(project, change_id, lambda now: now._replace(sandbox_path=str(path), sandbox_from_home=relative))


def _listed(project: Project, folder: str) -> list[Change]:
    names = os.listdir(project.state / folder) if (project.state / folder).is_dir() else []
    changes = []
    for name in names:
        try:
            changes.append(find(project, name.removesuffix(".json")))
        except Damaged as damage:
            project.progress.tell(f"{damage.message} {damage.fix}")
    return sorted(filter(None, changes), key=lambda change: (change.created, change.id))


def _file(project: Project, change_id: str) -> Path:
    return project.state / "changes" / f"{change_id}.json"
