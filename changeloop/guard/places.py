"""The policy on reading, writing and deleting one path."""

import glob
import os
from itertools import islice

from changeloop.contract import patterns
from changeloop.guard import credentials
from changeloop.guard.effects import DELETE, MENTION, SEARCH, SOME_NAME, is_unknown, known_start
from changeloop.guard.paths import encloses, reaches, resolved, within
from changeloop.guard.situation import Sandbox, Situation
from changeloop.guard.verdicts import Verdict, by_rule

# Each can switch the hooks off, replace them or widen what the agent may do, in a worktree or in the user's home.
HOOK_FILES = (
    *(".claude/settings.json", ".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"),
    *(".cursor/hooks.json", ".gemini/settings.json", ".gemini/config/hooks.json", ".agents/hooks.json"),
    *(".codex/rules", ".gemini/policies"),
)
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/stdin", "/dev/tty", "/dev/zero", "/dev/full")


def is_sink(path: str) -> bool:
    return path in _SINKS or (path.startswith("/dev/fd/") and path[8:].isdecimal())


def on_reading(situation: Situation, kind: str, path: str) -> Verdict | None:
    if is_sink(path):
        return None
    if is_unknown(path[:1]):  # as in "$DIR/.ssh/id_rsa", where the end says enough
        start = path.find("/.")
        if start < 0 or path[start:].startswith(("/./", "/../", "/.env")):
            return None
        path = situation.home + path[start:]
    for real in dict.fromkeys([os.path.normpath(path), *resolved(path, follow_last=True)]):
        if _has_credentials(situation, kind, real):
            return by_rule("credentials", real)
    return None


def on_changing(situation: Situation, kind: str, path: str) -> Verdict | None:
    if path.startswith(("/dev/tcp/", "/dev/udp/")):
        return by_rule("outward", path)
    if is_unknown(path):
        return _on_unknown(situation, kind, path)
    verdicts = (_on_known(situation, kind, real) for real in resolved(path, follow_last=kind != DELETE))
    return next(filter(None, verdicts), None)


def _has_credentials(situation: Situation, kind: str, path: str) -> bool:
    name = os.path.basename(path)
    if any(within(path, folder) for folder in situation.state[1:]):
        return True
    zone, root = _zone(situation, path)
    is_the_agents = zone in ("sandbox", "checkout", "temporary") and root != situation.home
    if is_the_agents and not name.startswith(".env"):
        return False
    if is_the_agents:
        return kind != MENTION and zone != "temporary" and credentials.is_env_file(name)
    return credentials.is_credential(path, situation.home, below=kind == SEARCH)


def _on_unknown(situation: Situation, kind: str, path: str) -> Verdict | None:
    """Judge by the folder that is known. Below a writable one a write passes, while a delete still asks."""
    start = known_start(path)
    if start.strip("/"):
        verdict = on_changing(situation, kind, start + SOME_NAME)
        may_lead_back = start.endswith("/") and within(situation.folder, os.path.normpath(start))
        if verdict and not (may_lead_back and verdict.rule == "outside" and os.path.normpath(start) != situation.home):
            return verdict
        if not verdict and kind != DELETE and ".." not in path[len(start) :]:
            return None
    return by_rule("unknown-target", path)


def _on_known(situation: Situation, kind: str, path: str) -> Verdict | None:
    zone, root = _zone(situation, path)
    whole = kind == DELETE
    if zone == "outside" or (zone == "checkout" and situation.has_open_changes):
        return _on_own_files(situation, path, [root, situation.home], whole=False) or _outside(situation, path)
    worktrees = [root] if zone in ("sandbox", "checkout") else []
    if verdict := _on_own_files(situation, path, [*worktrees, situation.home], whole=whole):
        return verdict
    if zone == "checkout" and situation.guard.require_change:
        return by_rule("needs-change", path)
    if worktrees:
        return _by_project_rules(situation, path, root, whole=whole)
    if whole and (path == root or any(encloses(path, place) for place in (situation.home, situation.sandboxes))):
        return _outside(situation, path)
    if whole and zone == "temporary" and path in (f"{root}/*", f"{root}/{SOME_NAME}"):
        return by_rule("shared-temporary", path)
    return None


def _on_own_files(situation: Situation, path: str, worktrees: list[str], *, whole: bool) -> Verdict | None:
    own_folders = (*situation.state, *(f"{root}/.git" for root in worktrees))
    if any(reaches(path, folder, from_above=whole) for folder in own_folders):
        return by_rule("state", path)
    if reaches(path, situation.receipts, from_above=whole):
        return by_rule("receipts", path)
    for place in (f"{root}/{file}" for root in worktrees for file in HOOK_FILES):
        if reaches(path, place, from_above=False) or (whole and encloses(path, place) and os.path.lexists(place)):
            return by_rule("hooks", path)
    return None


def _by_project_rules(situation: Situation, path: str, root: str, *, whole: bool) -> Verdict | None:
    relative = os.path.relpath(path, root)
    if situation.guard.protect and _is_protected(situation.guard.protect, root, relative, whole=whole):
        return by_rule("protected", relative)
    sandbox = _sandbox_at(situation, path) if situation.guard.approve_first else None
    # A bare name of no known kind is what git and the build tools write.
    is_code = relative != SOME_NAME and not within(relative, "openspec")
    if sandbox and is_code and not situation.is_approved(sandbox.change):
        return by_rule("unapproved", relative)
    return None


def _is_protected(protect: list[str], root: str, relative: str, *, whole: bool) -> bool:
    found = [relative]
    for search in [relative, f"{relative}/**"] if whole else [relative]:
        found += islice(glob.iglob(search, root_dir=root, recursive=True, include_hidden=True), 5000)
    return bool(patterns.select(protect, found))


def _outside(situation: Situation, path: str) -> Verdict:
    place = situation.own.path if situation.own else situation.checkout
    if situation.has_open_changes and not situation.own:
        place = "the sandbox of a change (`cl status` lists them)"
    return by_rule("outside", path, place)


def _sandbox_at(situation: Situation, path: str) -> Sandbox | None:
    """An agent that stands in one sandbox has no business in another."""
    if situation.own:
        return situation.own if within(path, situation.own.path) else None
    return situation.sandbox_at(path)


def _zone(situation: Situation, path: str) -> tuple[str, str]:
    """The kind of place that a path is in, and its folder. The innermost decides: a project may be in /tmp."""
    sandbox = _sandbox_at(situation, path)
    zones = [
        ("sandbox", sandbox.path if sandbox else ""),
        ("checkout", situation.checkout),
        *(("writable", folder) for folder in (*situation.guard.writable, *situation.host_folders)),
        *(("outside", folder) for folder in (situation.sandboxes, situation.home, "/")),
        *(("temporary", folder) for folder in situation.temporary),
    ]
    around = [zone for zone in zones if within(path, zone[1])]
    return max(around, key=lambda zone: len(zone[1]), default=("outside", "/"))
