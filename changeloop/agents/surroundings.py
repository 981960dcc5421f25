"""From a folder to the situation that the guard judges in."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from changeloop.agents.discovery import project_around
from changeloop.agents.freeze import frozen
from changeloop.agents.policy_note import policy_of
from changeloop.change import register
from changeloop.guard.paths import within
from changeloop.guard.situation import DEFAULT_RULES, Sandbox, Situation
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Json


class Surroundings(NamedTuple):
    project: Project | None
    situation: Situation
    policy: Json


def surroundings_of(folder: str, workspaces: Sequence[str] = ()) -> Surroundings:
    """The host's workspace decides which project's rules hold, so that a `cd` elsewhere does not shed them."""
    folder = os.path.realpath(folder)
    opened = [project for project in map(project_around, workspaces) if project]
    around = project_around(folder)
    is_opened = around and any(project.common == around.common for project in opened)
    project = around if is_opened or not opened else opened[0]
    temporary = (os.environ.get("TMPDIR") or "/tmp", "/tmp", "/var/tmp")
    bare = Situation(
        folder=folder,
        home=os.path.realpath(os.path.expanduser("~")),
        temporary=tuple(map(os.path.realpath, temporary)),
        checkout=os.path.realpath(workspaces[0]) if workspaces else folder,
    )
    return _in_project(project, bare) if project else Surroundings(None, bare, {})


def _in_project(project: Project, bare: Situation) -> Surroundings:
    markers = project.state / "open"
    open_ids = set(os.listdir(markers)) if markers.is_dir() else set()
    load = cache(lambda change_id: register.find(project, change_id))

    def sandbox_at(path: str) -> Sandbox | None:
        """A sandbox is named after its change, so only the changes that the path names are read."""
        for change in filter(None, map(load, open_ids.intersection(path.split("/")))):
            place = os.path.realpath(register.sandbox_of(project, change).path)
            if within(path, place):
                return Sandbox(change.id, place)
        return None

    def is_approved(change_id: str) -> bool:
        from changeloop.change.decisions import Decisions

        return bool(policy.get("lands_by_policy") or Decisions(register.load(project, change_id)).last("approve"))

    own = sandbox_at(bare.folder)
    change = load(own.change) if own else None
    policy = policy_of(project, change.target if change else None)
    rules = {**DEFAULT_RULES, **policy.get("rules", {})}
    rules["writable"] = [os.path.realpath(project.home / os.path.expanduser(path)) for path in rules["writable"]]
    freeze = frozen(project)
    # A worktree of the person's own is their checkout too.
    is_elsewhere = project.here and not own and not within(str(project.here), policy.get("sandboxes", ""))
    situation = bare._replace(
        checkout=str(project.here if is_elsewhere else project.home),
        state=(str(project.common), os.path.realpath(records.user_folder())),
        receipts=policy.get("receipts", ""),
        sandboxes=policy.get("sandboxes", ""),
        own=own,
        has_open_changes=bool(open_ids),
        target=policy["target"],
        rules=rules,
        lands_by_policy=policy.get("lands_by_policy", False),
        frozen=freeze["why"] if freeze else policy.get("fault"),
        sandbox_at=sandbox_at,
        is_approved=is_approved,
    )
    return Surroundings(project, situation, policy)
