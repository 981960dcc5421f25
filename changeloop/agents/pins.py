"""Digests of the installed hooks, by which `cl doctor` notices that one was edited or removed."""

import json
from pathlib import Path
from typing import NamedTuple

from changeloop.agents.layouts import Layout
from changeloop.sandbox.copies import source_of
from changeloop.store import records
from changeloop.store.codec import from_json, to_json
from changeloop.store.project import Project
from changeloop.store.records import Json

_SEAL = "hook pins"
_SWITCHES = ("disableAllHooks", "hooksConfig")  # settings that turn hooks off without touching them
_OVERRIDES = {".claude/settings.json": ".claude/settings.local.json"}


class Pin(NamedTuple):
    file: str
    section: str
    digest: str


def drift(project: Project) -> list[str]:
    """A sentence for each installed hook that no longer matches its pinned digest."""
    record = records.read(_file(project))
    if record and not records.is_sealed(_SEAL, record):
        return ["The digests of the installed hooks were edited."]
    sentences = []
    for host, pinned in installed(project).items():
        if pinned.digest != _digest(source_of(project), pinned.file, pinned.section):
            sentences.append(f"The {host} hooks in {pinned.file} were edited, removed or switched off.")
    return sentences


def installed(project: Project) -> dict[str, Pin]:
    record = records.read(_file(project))
    if not record or not records.is_sealed(_SEAL, record):
        return {}
    return {host: from_json(Pin, pinned) for host, pinned in record["hosts"].items()}


def pin(project: Project, host: str, layout: Layout | None) -> None:
    """Without a layout, forget the host."""
    pinned = None
    if layout:
        pinned = Pin(layout.hooks, layout.section, _digest(source_of(project), layout.hooks, layout.section))
    with project.locks.hold("pins"):
        hosts = {name: value for name, value in (installed(project) | {host: pinned}).items() if value}
        records.write(_file(project), records.sealed(_SEAL, {"hosts": to_json(hosts)}))


def _digest(checkout: Path, file: str, section: str) -> str:
    """Covers cl's own entries only: hosts rewrite the rest of their settings all the time."""
    settings = _settings(checkout / file)
    overrides = _settings(checkout / _OVERRIDES[file]) if file in _OVERRIDES else {}
    events = settings.get(section)
    own = {}
    for event, entries in events.items() if isinstance(events, dict) else ():
        if not isinstance(entries, list):
            own[event] = [entries]
        elif mine := [entry for entry in entries if is_own(entry)]:
            own[event] = mine
    return records.digest(own, [source.get(switch) or None for source in (settings, overrides) for switch in _SWITCHES])


def is_own(entry: object) -> bool:
    """Whether an entry of a host's hook settings, or one inside it, runs `cl hook`."""
    if not isinstance(entry, dict):
        return False
    if isinstance(entry.get("hooks"), list):
        return any(map(is_own, entry["hooks"]))
    program, found, _ = str(entry.get("command")).partition(" hook ")
    return bool(found) and program.rstrip("'").replace("/", " ").split(" ")[-1] in ("cl", "changeloop")


def _settings(path: Path) -> Json:
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _file(project: Project) -> Path:
    return project.state / "hook-pins.json"
