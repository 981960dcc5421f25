"""`cl agent install` and `uninstall`: a host's hooks, skill, MCP entry and access to the sandboxes."""

import os
import shlex
import shutil
import sys
import sysconfig
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from changeloop.agents import pins
from changeloop.agents.events import TOOL
from changeloop.agents.hosts import HOSTS
from changeloop.agents.layouts import LAYOUTS, Layout
from changeloop.agents.settings import Settings
from changeloop.change.branches import current_config
from changeloop.contract.config import sandboxes_folder
from changeloop.errors import Invalid, did_you_mean
from changeloop.sandbox.copies import source_of
from changeloop.store import ledger
from changeloop.store.files import write_atomically
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import Trash

_SKILL = Path(__file__).with_name("skill.md")
_SECONDS = 30
# Cursor cannot ask at `preToolUse`, so its shell is left to `beforeShellExecution`.
_CURSOR_TOOLS = "Write|Delete|Read|Grep|MCP"


class Installation(NamedTuple):
    host: str
    installed: bool
    changed: list[str]


def install(project: Project, host: str) -> Installation:
    layout, sandboxes = _layout(host), sandboxes_folder(project, current_config(project))
    launcher = _launcher()
    changed = _edit_settings(project, host, sandboxes, launcher) + _write_skill(project, layout)
    sandboxes.mkdir(parents=True, exist_ok=True)  # hosts ignore a folder that is not there
    if changed or pins.drift(project) or host not in pins.installed(project):
        pins.pin(project, host, layout)
        ledger.append(project, "agent-install", host=host)
    if launcher != ["cl"]:
        call = shlex.join(launcher)
        project.progress.tell(f"A host may not find this cl, so the hooks call {call}, which suits only this machine.")
    if changed:
        advice = layout.advice.format(sandboxes=sandboxes)
        project.progress.tell(f"Commit these files, so that each sandbox has them. {advice}")
    return Installation(host, True, changed)


def uninstall(project: Project, host: str) -> Installation:
    layout, sandboxes = _layout(host), sandboxes_folder(project, current_config(project))
    changed = _edit_settings(project, host, sandboxes, None)
    sharing = [other for other in LAYOUTS if other != host and LAYOUTS[other].skill == layout.skill]
    if not any(_has_hooks(project, other) for other in sharing):
        changed += _remove_skill(project, layout)
    for name in changed:
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # the folder contains other files
                (source_of(project) / folder).rmdir()
    pins.pin(project, host, None)
    if changed:
        ledger.append(project, "agent-uninstall", host=host)
    return Installation(host, False, changed)


def _layout(host: str) -> Layout:
    if host not in LAYOUTS:
        raise Invalid("unknown-host", f"There is no host `{host}`.", did_you_mean(host, LAYOUTS))
    return LAYOUTS[host]


def _launcher() -> list[str]:
    """Plain `cl` can be committed, but only if a host that starts outside this shell's environment finds it too."""
    script, found = Path(sysconfig.get_path("scripts"), "cl"), shutil.which("cl")
    if not script.exists():
        return [sys.executable, "-P", "-m", "changeloop"]
    is_only_activated = sys.prefix != sys.base_prefix and found == str(script)
    return ["cl"] if found and script.samefile(found) and not is_only_activated else [str(script)]


def _edit_settings(project: Project, host: str, sandboxes: Path, launcher: list[str] | None) -> list[str]:
    """Without a launcher, take cl's entries out. Every file is read before any is written."""
    layout, opened = LAYOUTS[host], cache(partial(Settings, source_of(project)))
    _edit_hooks(opened(layout.hooks), host, launcher)
    servers, keys = opened(layout.mcp[0]), layout.mcp[1]
    servers.set(keys, launcher and {**servers.get(keys, dict), "command": launcher[0], "args": [*launcher[1:], "mcp"]})
    if layout.folders:
        folder = str(sandboxes) if host == "codex" else os.path.relpath(sandboxes, source_of(project))
        settings, keys = opened(layout.folders[0]), layout.folders[1]
        listed = list(settings.get(keys, list))
        if (folder in listed) != bool(launcher):
            settings.set(keys, [*listed, folder] if launcher else [other for other in listed if other != folder])
    names = dict.fromkeys([layout.hooks, layout.mcp[0]])
    return [name for name in names if opened(name).save()]


def _edit_hooks(settings: Settings, host: str, launcher: list[str] | None) -> None:
    for event, moment in HOSTS[host].events:
        keys = (LAYOUTS[host].section, event)
        entries = settings.get(keys, list)
        wanted = [_entry(host, event, moment, launcher)] if launcher else []
        if [entry for entry in entries if pins.is_own(entry)] != wanted:
            settings.set(keys, [*filter(None, map(_without_own, entries)), *wanted])
    if host == "cursor":
        settings.set(("version",), settings.data.get("version", 1) if settings.data.keys() - {"version"} else None)


def _entry(host: str, event: str, moment: str, launcher: list[str]) -> Json:
    command = shlex.join([*launcher, "hook", host, moment])
    if host == "cursor":
        matcher = {"matcher": _CURSOR_TOOLS} if event == "preToolUse" else {}
        return {"command": command, "timeout": _SECONDS, "failClosed": moment == TOOL, **matcher}
    if host == "antigravity":
        handler = {"command": command, "timeout": _SECONDS}
        return {"matcher": "*", "hooks": [handler]} if moment == TOOL else handler
    # These hosts let a call through when its hook is missing or killed, and block it on exit code 2.
    handler = {"type": "command", "command": f"{command} || exit 2" if moment == TOOL else command}
    handler["timeout"] = _SECONDS * (1000 if host == "gemini" else 1)
    return {"matcher": "*", "hooks": [handler]} if moment == TOOL else {"hooks": [handler]}


def _without_own(entry: Json) -> Json | None:
    """A person may have put a hook of theirs into cl's group."""
    if not pins.is_own(entry):
        return entry
    others = [handler for handler in entry.get("hooks", ()) if not pins.is_own(handler)]
    return entry | {"hooks": others} if others else None


def _has_hooks(project: Project, host: str) -> bool:
    path = source_of(project) / LAYOUTS[host].hooks
    return path.is_file() and f" hook {host}".encode() in path.read_bytes()


def _write_skill(project: Project, layout: Layout) -> list[str]:
    path = source_of(project) / layout.skill
    if path.exists() and path.read_bytes() == _SKILL.read_bytes():
        return []
    _remove_skill(project, layout)
    write_atomically(path, _SKILL.read_bytes())
    return [layout.skill]


def _remove_skill(project: Project, layout: Layout) -> list[str]:
    path = source_of(project) / layout.skill
    if not path.exists():
        return []
    if path.read_bytes() != _SKILL.read_bytes():
        trash = Trash(project, "skill")
        trash.take(path, layout.skill)
        project.progress.tell(f"{layout.skill} was not this version's, and is kept in {trash.folder}.")
    path.unlink(missing_ok=True)
    return [layout.skill]
