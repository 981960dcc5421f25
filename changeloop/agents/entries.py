"""Adding cl's entries to the lists in a host's settings, and later taking out only those."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from changeloop.agents.grants import Entry
from changeloop.agents.settings import Settings
from changeloop.store import records
from changeloop.store.codec import from_json, to_json
from changeloop.store.project import Project

Opener = Callable[[str], Settings]


class Ownership(NamedTuple):
    """JSON has no comments by which cl could mark its entries, so the clone remembers them."""

    added: list[Entry]
    found: list[Entry]  # the user had written these before cl wanted them


def recall(project: Project, host: str) -> Ownership | None:
    record = records.read(_file(project, host))
    if not record:
        return None
    return from_json(Ownership, record["entries"])


def remember(project: Project, host: str, ownership: Ownership | None) -> None:
    if ownership:
        records.write(_file(project, host), {"entries": to_json(ownership)})
    else:
        _file(project, host).unlink(missing_ok=True)


def is_present(opened: Opener, entry: Entry) -> bool:
    return entry.value in opened(entry.file).get(entry.keys, list)


def add(opened: Opener, entries: list[Entry]) -> None:
    for entry in entries:
        if not is_present(opened, entry):
            opened(entry.file).append(entry.keys, entry.value)


def remove(opened: Opener, entries: list[Entry]) -> None:
    for entry in entries:
        if is_present(opened, entry):
            opened(entry.file).remove(entry.keys, entry.value)


def _file(project: Project, host: str) -> Path:
    return project.state / "agent-entries" / f"{host}.json"
