"""What each host is told to let an agent do without a prompt.

cl writes in `.git`, which the hosts' own sandboxes protect. Opening that folder would also open git's hooks and the
record of a person's decisions to every command, so the agent's own `cl` commands are let out of the sandbox instead.
No entry names this machine, unless changeloop.yaml moves the sandboxes: they are committed, and read in every clone.
"""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from changeloop.agents.layouts import LAYOUTS
from changeloop.agents.settings import Keys
from changeloop.contract.schema import Config
from changeloop.sandbox import environment
from changeloop.store.records import Json

# Listed one by one, so that neither a person's decision nor a command of a later version is ever among them.
_VERBS = (
    *("status", "tests", "prove", "ask", "comment list", "comment reply"),
    *("change new", "change list", "change show", "change validate", "change sync", "change amend"),
)
COMMANDS = tuple(f"cl {verb}" for verb in _VERBS)
CLAUDE_COMMANDS = tuple(f"{command} *" for command in COMMANDS)
_CODEX_RULES = ".codex/rules/changeloop.rules"
_GEMINI_POLICY = ".gemini/policies/changeloop.toml"
CODEX_VARIABLES = "mcp_servers.changeloop.env_vars"
# Codex gives a tool one minute, and a proof takes as long as the project's checks.
CODEX_SERVER = {"default_tools_approval_mode": "approve", "tool_timeout_sec": 3600}

_CODEX_ROOTS = "sandbox_workspace_write.writable_roots"
_USUAL_END = ".sandboxes"
_HEADER = "# Written by `cl agent install`, which replaces any edit.\n"
_FOLDER_VARIABLES = tuple(f"XDG_{name}_HOME" for name in ("CACHE", "CONFIG", "DATA", "STATE"))
_RUN_COMMANDS = f"Run `cl` with {', '.join(_VERBS)}."
_RUN_OUTSIDE = "Run those commands, and so the project's checks, outside the host's own sandbox."
_CALL_TOOLS = "Call the tools of the MCP server `changeloop`, which are the same commands."


class Entry(NamedTuple):
    """One item of a list in a host's settings."""

    file: str
    setting: str  # its keys, joined by dots
    value: str

    @property
    def keys(self) -> Keys:
        return tuple(self.setting.split("."))


class Grants(NamedTuple):
    entries: list[Entry]
    files: dict[str, str]  # those that are wholly cl's, with their text
    summary: list[str]


def grants_for(host: str, checkout: Path, sandboxes: Path, config: Config) -> Grants:
    if host not in _HOSTS:
        return Grants([], {}, [])
    return _HOSTS[host](checkout, sandboxes, config)


def unportable(host: str, checkout: Path, sandboxes: Path) -> list[Entry]:
    """Entries for the sandboxes' folder that fail in another clone."""
    file = LAYOUTS[host].mcp[0]
    if host == "codex":
        return [Entry(file, _CODEX_ROOTS, str(sandboxes))]
    if host == "gemini":
        return [Entry(file, "context.includeDirectories", os.path.relpath(sandboxes, checkout))]
    return []


def server_variables(config: Config) -> list[str]:
    """Codex starts a server with a bare environment, where it would seal with another key and prove for other values.

    It takes no wildcards, so those stand for the names that are set now.
    """
    declared = environment.declared_names(config)
    present = environment.Variables(declared).environment().keys() & os.environ.keys()
    named = (*_FOLDER_VARIABLES, "PYTHONPATH", *environment.TOOLCHAIN, *declared)
    return sorted(present.union(name for name in named if "*" not in name))


def _claude(checkout: Path, sandboxes: Path, config: Config) -> Grants:
    file = LAYOUTS["claude"].hooks
    folder = os.path.relpath(sandboxes, checkout)
    pattern = "/" + re.sub(r"([\\*?\[\]()])", r"\\\1", str(sandboxes))
    if sandboxes.name.endswith(_USUAL_END):
        pattern = f"//**/*{_USUAL_END}"
    allowed = [f"Bash({command})" for command in CLAUDE_COMMANDS]
    allowed += [f"Edit({pattern}/*/**)", "mcp__changeloop", "Skill(changeloop)"]
    entries = [
        *(Entry(file, "permissions.allow", rule) for rule in allowed),
        Entry(file, "permissions.additionalDirectories", folder),
        *(Entry(file, "sandbox.excludedCommands", command) for command in CLAUDE_COMMANDS),
    ]
    return Grants(entries, {}, [_RUN_COMMANDS, _RUN_OUTSIDE, _CALL_TOOLS, _edit_below(sandboxes)])


def _codex(checkout: Path, sandboxes: Path, config: Config) -> Grants:
    file = LAYOUTS["codex"].mcp[0]
    folder = os.path.relpath(sandboxes, checkout / ".codex")  # Codex reads a path from its config's own folder
    entries = [
        Entry(file, _CODEX_ROOTS, folder),
        *(Entry(file, CODEX_VARIABLES, name) for name in server_variables(config)),
    ]
    rules = [f'prefix_rule(pattern = {json.dumps(command.split())}, decision = "allow")\n' for command in COMMANDS]
    summary = [_RUN_COMMANDS, _RUN_OUTSIDE, _CALL_TOOLS, f"Write in {sandboxes}."]
    return Grants(entries, {_CODEX_RULES: _HEADER + "".join(rules)}, summary)


def _gemini(checkout: Path, sandboxes: Path, config: Config) -> Grants:
    """By a policy file, because naming one command in `tools.allowed` denies all others."""
    folder = re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", json.dumps(str(sandboxes), ensure_ascii=False)[1:-1])
    if sandboxes.name.endswith(_USUAL_END):
        folder = rf'[^"]*\{_USUAL_END}'
    in_sandboxes = rf'\x00"file_path":"{folder}/'
    edits = ["write_file", "replace"]
    rules: list[Json] = [
        {"toolName": "run_shell_command", "commandPrefix": COMMANDS},
        {"toolName": "*", "mcpName": "changeloop"},
        {"toolName": "activate_skill", "argsPattern": r'\x00"name":"changeloop(-sandboxes)?"'},
        {"toolName": edits, "argsPattern": rf'{in_sandboxes}[^/"]+/'},
        {"toolName": edits, "argsPattern": rf'{in_sandboxes}[^"]*\.\./', "decision": "ask_user", "priority": 1},
    ]
    policy = _HEADER
    for rule in rules:
        # The user's own rules outrank these, and plan mode stays read-only.
        fields = {"decision": "allow", "priority": 0, "modes": ["default", "autoEdit"], **rule}
        lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
        policy += "\n[[rule]]\n" + "".join(lines)
    # Naming any path makes Gemini drop the user's own folder of policies, so that is named too.
    entries = [Entry(LAYOUTS["gemini"].hooks, "policyPaths", path) for path in ("~/.gemini/policies", _GEMINI_POLICY)]
    return Grants(entries, {_GEMINI_POLICY: policy}, [_RUN_COMMANDS, _CALL_TOOLS, _edit_below(sandboxes)])


def _edit_below(sandboxes: Path) -> str:
    if sandboxes.name.endswith(_USUAL_END):
        return f"Read and edit files in folders named *{_USUAL_END}. The guard keeps edits to this project's."
    return f"Read and edit files in {sandboxes}."


_HOSTS: dict[str, Callable[[Path, Path, Config], Grants]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}
