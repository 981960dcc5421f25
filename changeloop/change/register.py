"""The register of changes: which exist, where their sandboxes are, and what was decided about them."""

import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.errors import Invalid, Refusal, did_you_mean, listing
from changeloop.git.discovery import git_folder
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import locks, records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

LONGEST_ID = 100

Phase = Literal["opening", "open", "archived", "abandoned"]


class Change(NamedTuple):
    id: str
    target: str
    why: str
    created: str
    phase: Phase
    sandbox_path: str
    sandbox_from_home: str  # finds the sandbox again after the repository has moved
    decisions: list[Json] = []  # noqa: RUF012
    adopted: dict[str, str] = {}  # noqa: RUF012  (files taken from the main checkout, with their digests)
    conflict: Json | None = None  # of a sync that is not concluded
    linked: dict[str, Json] = {}  # noqa: RUF012  (the other repositories that it spans)
    delivery: Json | None = None
    ending: Json | None = None  # what was landed or put away


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9-]*", text)) and text != "archive" and len(text) <= LONGEST_ID


def find(project: Project, change_id: str) -> Change | None:
    record = records.read(_file(project, change_id)) if is_id(change_id) else None
    if record is None:
        return None
    texts = (record.get(name) for name in Change._fields if name not in Change._field_defaults)
    decisions = record.get("decisions")
    parts = [record.get(name) or {} for name in ("adopted", "linked", "conflict", "delivery", "ending")]
    parts += decisions if isinstance(decisions, list) else [None]
    if not all(isinstance(text, str) for text in texts) or not all(isinstance(part, dict) for part in parts):
        raise Damaged(_file(project, change_id), "parts of it are missing or malformed")
    return Change(**{name: record[name] for name in Change._fields if name in record})


def load(project: Project, change_id: str | None) -> Change:
    """The change that is named, or else the one in whose sandbox the command was given."""
    if change := find(project, change_id) if change_id is not None else here(project):
        return change
    known = [change.id for change in open_changes(project)]
    start = 'Start one with `cl change new ID --why "..."`.'
    if change_id is None:
        fix = f"Name one of: {listing(known, 20)}." if known else start
        raise Invalid("no-change-named", "No change is named, and this is not a sandbox.", fix)
    raise Invalid(
        "unknown-change", f"There is no change `{change_id}`.", did_you_mean(change_id, known) if known else start
    )


def load_open(project: Project, change_id: str | None) -> Change:
    change = load(project, change_id)
    if change.phase == "opening":
        command = "restore" if change.ending else "new"
        raise Refusal(
            "change-half-made",
            f"Making the sandbox of {change.id} was cut short.",
            f"Run `cl change {command} {change.id}` again.",
        )
    if change.phase != "open":
        command = "land --undo" if change.phase == "archived" else "change restore"
        raise Refusal("change-closed", f"{change.id} is {change.phase}.", f"`cl {command} {change.id}` opens it again.")
    return change


def here(project: Project) -> Change | None:
    change = find(project, project.here.name) if project.here else None
    return change if change and sandbox_of(project, change).path == project.here else None


def open_changes(project: Project) -> list[Change]:
    """Oldest first. A marker for each spares reading the closed ones."""
    return [change for change in _listed(project, "open") if change.phase in ("opening", "open")]


def all_changes(project: Project) -> list[Change]:
    return _listed(project, "changes")


def save(project: Project, change: Change) -> Change:
    marker = project.state / "open" / change.id
    if change.phase in ("opening", "open"):
        marker.parent.mkdir(parents=True, exist_ok=True)
        marker.touch()
    records.write(_file(project, change.id), change._asdict(), durable=True)
    if change.phase in ("archived", "abandoned"):
        marker.unlink(missing_ok=True)
    return change


def update(project: Project, change_id: str, edit: Callable[[Change], Change]) -> Change:
    with locks.brief(project.lock_file("register")):
        return save(project, edit(load(project, change_id)))


def turn(project: Project, change_id: str) -> AbstractContextManager[int]:
    """The lock under which a change's sandbox is made, moved or removed."""
    return project.lock(f"change-{change_id}", f"another command on {change_id}")


def forget(project: Project, change_id: str) -> None:
    _file(project, change_id).unlink(missing_ok=True)
    (project.state / "open" / change_id).unlink(missing_ok=True)


def sandbox_of(project: Project, change: Change) -> Sandbox:
    recorded, beside = Path(change.sandbox_path), Path(os.path.normpath(project.home / change.sandbox_from_home))
    path = recorded if recorded.is_dir() and not beside.is_dir() else beside
    folder = git_folder(path)
    if folder and not folder.exists() and (project.common / "worktrees" / folder.name).is_dir():
        from changeloop.git import worktrees

        worktrees.repair(project.git, path)  # the repository has moved
    return Sandbox(change.id, path)


def _listed(project: Project, folder: str) -> list[Change]:
    names = os.listdir(project.state / folder) if (project.state / folder).is_dir() else []
    changes = []
    for name in names:
        try:
            changes.append(find(project, name.removesuffix(".json")))
        except Damaged as damage:
            project.tell(f"{damage.message} {damage.fix}")
    return sorted(filter(None, changes), key=lambda change: (change.created, change.id))


def _file(project: Project, change_id: str) -> Path:
    return project.state / "changes" / f"{change_id}.json"
