"""Digests of the installed hooks, by which `cl doctor` notices that one was edited or removed."""

import json
from pathlib import Path

from changeloop.store import locks, records
from changeloop.store.project import Project
from changeloop.store.records import Json

_SEAL = "hook pins"
_SWITCHES = ("disableAllHooks", "hooksConfig")  # settings that turn hooks off without touching them
_OVERRIDES = {".claude/settings.json": ".claude/settings.local.json"}


def drift(project: Project) -> list[str]:
    """A sentence for each installed hook that no longer matches its pinned digest."""
    record = records.read(_file(project))
    if record and not records.is_sealed(_SEAL, record):
        return ["The digests of the installed hooks were edited."]
    return [
        f"The {host} hooks in {pinned['file']} were edited, removed or switched off."
        for host, pinned in installed(project).items()
        if pinned["digest"] != _digest(project, pinned["file"], pinned["section"])
    ]


def installed(project: Project) -> Json:
    record = records.read(_file(project))
    hosts: Json = record["hosts"] if record and records.is_sealed(_SEAL, record) else {}
    return hosts


def pin(project: Project, host: str, file: str, section: str) -> None:
    _update(project, host, {"file": file, "section": section, "digest": _digest(project, file, section)})


def unpin(project: Project, host: str) -> None:
    _update(project, host, None)


def _update(project: Project, host: str, pinned: Json | None) -> None:
    with locks.brief(project.lock_file("pins")):
        hosts = {name: value for name, value in (installed(project) | {host: pinned}).items() if value}
        records.write(_file(project), records.sealed(_SEAL, {"hosts": hosts}))


def _digest(project: Project, file: str, section: str) -> str:
    """Covers cl's own entries only: hosts rewrite the rest of their settings all the time."""
    settings = _settings(project.home / file)
    overrides = _settings(project.home / _OVERRIDES[file]) if file in _OVERRIDES else {}
    events = settings.get(section)
    own = {
        event: mine
        for event, entries in (events.items() if isinstance(events, dict) else ())
        if (mine := [entry for entry in entries if is_own(entry)] if isinstance(entries, list) else [entries])
    }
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
