"""From a folder to the situation that the guard judges in."""

import os
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from changeloop.agents.discovery import project_around
from changeloop.agents.freeze import frozen
from changeloop.agents.policy_note import Policy, policy_of, text_of
from changeloop.change import decisions, locating, markers, registry
from changeloop.guard.paths import within
from changeloop.guard.situation import Sandbox, Situation
from changeloop.sandbox import copies
from changeloop.store import records
from changeloop.store.project import Project


class Surroundings(NamedTuple):
    project: Project | None
    situation: Situation
    policy: Policy


class _Whereabouts(NamedTuple):
    target: str
    place: str


def surroundings_of(folder: str, workspaces: Sequence[str] = ()) -> Surroundings:
    """The host's workspace decides which project's rules apply, so that a `cd` elsewhere does not escape them."""
    folder = os.path.realpath(folder)
    opened = [project for project in map(project_around, workspaces) if project]
    around = project_around(folder)
    is_opened = around and any(project.common == around.common for project in opened)
    project = around if is_opened or not opened else opened[0]
    temporary = (os.environ.get("TMPDIR") or "/tmp", "/tmp", "/var/tmp")
    general = Situation(
        folder=folder,
        home=os.path.realpath(os.path.expanduser("~")),
        temporary=tuple(map(os.path.realpath, temporary)),
        checkout=os.path.realpath(workspaces[0]) if workspaces else folder,
    )
    return _in_project(project, general) if project else Surroundings(None, general, Policy())


def _in_project(project: Project, general: Situation) -> Surroundings:
    open_ids, borrowing = markers.open_ids(project), markers.borrowing(project)
    load = cache(lambda change_id: _whereabouts(project, change_id))

    def sandbox_at(path: str) -> Sandbox | None:
        """Most sandboxes are named after their change, so few changes need to be read."""
        for change_id in (*open_ids.intersection(path.split("/")), *borrowing):
            if (known := load(change_id)) and within(path, known.place):
                return Sandbox(change_id, known.place)
        return None

    def is_approved(change_id: str) -> bool:
        return bool(policy.lands_by_policy or decisions.Decisions.of(registry.load(project, change_id)).last("approve"))

    own = sandbox_at(general.folder)
    change = load(own.change) if own else None
    policy = policy_of(project, change.target if change else None)
    writable = [os.path.realpath(project.home / os.path.expanduser(path)) for path in policy.guard.writable]
    freeze = frozen(project)
    # A worktree of the person's own is their checkout too.
    is_elsewhere = project.here and not own and not within(str(project.here), policy.sandboxes)
    main = copies.source_of(project) if project.home == project.common else project.home  # asks git only if bare
    situation = general._replace(
        checkout=str(project.here if is_elsewhere else main),
        state=(str(project.common), os.path.realpath(records.user_folder())),
        receipts=policy.receipts,
        sandboxes=policy.sandboxes,
        own=own,
        has_open_changes=bool(open_ids),
        target=policy.target,
        guard=policy.guard._replace(writable=writable),
        lands_by_policy=policy.lands_by_policy,
        frozen=freeze.why if freeze else policy.fault,
        sandbox_at=sandbox_at,
        is_approved=is_approved,
    )
    return Surroundings(project, situation, policy)


def _whereabouts(project: Project, change_id: str) -> _Whereabouts | None:
    """Remembered while the record and the sandbox stay, since reading a record loads most of the types of a proof."""

    def find() -> _Whereabouts | None:
        change = registry.find(project, change_id)
        return change and _Whereabouts(change.target, os.path.realpath(locating.sandbox_of(project, change).path))

    record = text_of(project.state / "changes" / f"{change_id}.json")
    known = project.cache.remember(("whereabouts", str(project.home), change_id, record), find)
    return known if known and os.path.realpath(known.place) == known.place and os.path.isdir(known.place) else find()
