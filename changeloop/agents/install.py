"""`cl agent install` and `uninstall`: a host's hooks, skill, MCP entry and grants."""

import shlex
import shutil
import sys
import sysconfig
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from changeloop.agents import entries, firings, grants, hook_settings, own_files, pins, sandboxes_skill
from changeloop.agents.entries import Opener, Ownership
from changeloop.agents.grants import Entry
from changeloop.agents.layouts import LAYOUTS, Layout
from changeloop.agents.settings import Settings
from changeloop.change.branches import current_config
from changeloop.contract.config import sandboxes_folder
from changeloop.errors import Invalid, Refusal, did_you_mean
from changeloop.sandbox import environment
from changeloop.sandbox.copies import source_of
from changeloop.store import ledger
from changeloop.store.files import remove_empty_folders
from changeloop.store.project import Project

_SKILL = Path(__file__).with_name("skill.md")


class Installation(NamedTuple):
    host: str
    installed: bool
    changed: list[str]
    granted: list[str]  # what an agent may now do without a prompt
    todo: list[str]  # what is left for the user


def install(project: Project, host: str) -> Installation:
    layout, config, checkout = _layout(host), current_config(project), source_of(project)
    sandboxes, launcher = sandboxes_folder(project, config), _launcher()
    granted = grants.grants_for(host, checkout, sandboxes, config)
    opened = cache(partial(Settings, checkout))
    before = _ownership(project, host, opened, granted.entries, sandboxes)
    ownership = Ownership([entry for entry in granted.entries if entry not in before.found], before.found)
    # A variable that this shell lacks may be one that a teammate's has.
    outdated = [
        entry for entry in before.added if entry not in granted.entries and entry.setting != grants.CODEX_VARIABLES
    ]
    has_new_hooks = hook_settings.edit(opened(layout.hooks), host, launcher)
    _edit_server(opened(layout.mcp[0]), host, launcher)
    entries.add(opened, granted.entries)
    entries.remove(opened, outdated)
    changed = _save(opened, layout)
    entries.remember(project, host, ownership)
    for name, text in _texts(layout, granted).items():
        changed += own_files.write(project, name, text)
    sandboxes.mkdir(parents=True, exist_ok=True)  # hosts ignore a folder that is not there
    if host == "gemini":
        sandboxes_skill.link(project, checkout, sandboxes)
    if has_new_hooks:  # a host may want them trusted again
        firings.forget(project, host)
    if changed or pins.drift(project) or host not in pins.installed(project):
        pins.pin(project, host, layout)
        ledger.append(project, "agent-install", host=host)
    if launcher != ["cl"]:
        call = shlex.join(launcher)
        project.progress.tell(f"A host may not find this cl, so the hooks call {call}, which suits only this machine.")
    return Installation(host, True, changed, granted.summary, _todo(project, host, sandboxes, changed))


def uninstall(project: Project, host: str) -> Installation:
    layout, config, checkout = _layout(host), current_config(project), source_of(project)
    sandboxes = sandboxes_folder(project, config)
    granted = grants.grants_for(host, checkout, sandboxes, config)
    opened = cache(partial(Settings, checkout))
    ownership = _ownership(project, host, opened, granted.entries, sandboxes)
    entries.remove(opened, ownership.added)
    hook_settings.edit(opened(layout.hooks), host, None)
    opened(layout.mcp[0]).set(layout.mcp[1], None)
    changed = _save(opened, layout)
    entries.remember(project, host, None)
    files = _texts(layout, granted)
    if any(has_hooks(project, other) for other in LAYOUTS if other != host and LAYOUTS[other].skill == layout.skill):
        del files[layout.skill]
    for name, text in files.items():
        changed += own_files.remove(project, name, text)
    if host == "gemini":
        sandboxes_skill.unlink(project, checkout)
    remove_empty_folders(checkout, changed)
    pins.pin(project, host, None)
    firings.forget(project, host)
    if changed:
        ledger.append(project, "agent-uninstall", host=host)
    return Installation(host, False, changed, [], [])


def has_hooks(project: Project, host: str) -> bool:
    path = source_of(project) / LAYOUTS[host].hooks
    return path.is_file() and f" hook {host}".encode() in path.read_bytes()


def lacking(project: Project, host: str) -> list[str]:
    """The entries and files that an install would add, as in a new clone or after changeloop.yaml has changed."""
    try:
        config, checkout = current_config(project), source_of(project)
        sandboxes, opened = sandboxes_folder(project, config), cache(partial(Settings, checkout))
        granted = grants.grants_for(host, checkout, sandboxes, config)
        absent = [entry for entry in granted.entries if not entries.is_present(opened, entry)]
    except Refusal:  # a broken config or settings file has a finding of its own
        return []
    declared = environment.declared_names(config)
    names = [entry.value for entry in absent if entry.setting != grants.CODEX_VARIABLES or entry.value in declared]
    names += [name for name in granted.files if not (checkout / name).exists()]
    if host == "gemini" and sandboxes_skill.is_lacking(checkout, sandboxes):
        names.append(sandboxes_skill.LINK)
    return names


def _todo(project: Project, host: str, sandboxes: Path, changed: list[str]) -> list[str]:
    steps = []
    if changed:
        steps.append("Commit these files, so that each sandbox has them.")
    if LAYOUTS[host].needs_folder:
        steps.append(f"Add {sandboxes} to the host's workspace.")
    if not firings.last(project, host):
        steps.append(f"{LAYOUTS[host].trust} Until then the hooks are off. `cl doctor` says whether they have fired.")
    return steps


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


def _ownership(project: Project, host: str, opened: Opener, wanted: list[Entry], sandboxes: Path) -> Ownership:
    """Whose the entries are. Where cl's hooks came with the clone, so did its entries."""
    present = [entry for entry in wanted if entries.is_present(opened, entry)]
    known = entries.recall(project, host) or Ownership([], [])
    if not has_hooks(project, host):
        return Ownership(known.added, [entry for entry in present if entry not in known.added])
    added, found = [*known.added, *present], known.found
    if not known.added:  # the first release named the folder in ways that fail in another clone
        added += grants.unportable(host, source_of(project), sandboxes)
        found = [*found, *(entry for entry in _strays(wanted, present) if entry not in found)]
    return Ownership([entry for entry in dict.fromkeys(added) if entry not in found], found)


def _strays(wanted: list[Entry], present: list[Entry]) -> list[Entry]:
    """cl writes all its entries of a list. A few are the user's own, added beside the hooks of the first release."""
    whole, there = (Counter(entry.setting for entry in each) for each in (wanted, present))
    return [entry for entry in present if 2 * there[entry.setting] <= whole[entry.setting]]


def _save(opened: Opener, layout: Layout) -> list[str]:
    """Called once every file has been read and edited, so that a bad one stops all."""
    return [name for name in dict.fromkeys([layout.hooks, layout.mcp[0]]) if opened(name).save()]


def _edit_server(settings: Settings, host: str, launcher: list[str]) -> None:
    keys = LAYOUTS[host].mcp[1]
    settings.set((*keys, "command"), launcher[0])
    settings.set((*keys, "args"), [*launcher[1:], "mcp"])
    if host == "codex":
        for name, value in grants.CODEX_SERVER.items():
            if name not in settings.get(keys, dict):
                settings.set((*keys, name), value)


def _texts(layout: Layout, granted: grants.Grants) -> dict[str, str]:
    return {**granted.files, layout.skill: _SKILL.read_text("utf-8")}
