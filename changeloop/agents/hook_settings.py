"""cl's hooks, as they are written in each host's settings."""

import shlex

from changeloop.agents import pins
from changeloop.agents.events import TOOL
from changeloop.agents.hosts import HOSTS
from changeloop.agents.layouts import LAYOUTS
from changeloop.agents.settings import Settings
from changeloop.store.records import Json

_SECONDS = 30
# Cursor cannot ask at `preToolUse`, so its shell is left to `beforeShellExecution`.
_CURSOR_TOOLS = "Write|Delete|Read|Grep|MCP"


def edit(settings: Settings, host: str, launcher: list[str] | None) -> bool:
    """Without a launcher, take cl's hooks out. Says whether any changed."""
    has_changed = False
    for event, moment in HOSTS[host].events:
        keys = (LAYOUTS[host].section, event)
        listed = settings.get(keys, list)
        wanted = [_entry(host, event, moment, launcher)] if launcher else []
        if [entry for entry in listed if pins.is_own(entry)] != wanted:
            settings.set(keys, [*filter(None, map(_without_own, listed)), *wanted])
            has_changed = True
    if host == "cursor":
        settings.set(("version",), settings.data.get("version", 1) if settings.data.keys() - {"version"} else None)
    return has_changed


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
