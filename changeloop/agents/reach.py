"""The projects that a tool call touches besides the one in which it is made."""

import glob
import os
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from changeloop.agents.discovery import project_around
from changeloop.agents.freeze import frozen
from changeloop.agents.surroundings import Surroundings, surroundings_of
from changeloop.change import markers
from changeloop.guard.effects import DELETE, ENTER, MENTION, MOUNT, READING, WRITE, Effect, known_start
from changeloop.guard.paths import as_wildcard, has_wildcard, resolved, within
from changeloop.store.project import Project

_MOST_MATCHES = 200
_TOUCHING = (WRITE, DELETE, MOUNT, ENTER, MENTION)


class Reached(NamedTuple):
    surroundings: Surroundings
    effects: list[Effect]  # those that its rules apply to


def other_projects(around: Surroundings, effects: Sequence[Effect]) -> list[Reached]:
    """A call from a parent folder, or from the project next door, is held to the rules of what it touches."""
    places: dict[str, list[Effect]] = {}
    for effect in effects:
        for path in _paths(around, effect):
            # A link that is deleted belongs to the folder that it is in.
            project = project_around(os.path.dirname(path) if os.path.islink(path) else path)
            if project and _has_a_say(around, project):
                places.setdefault(str(project.here or project.home), []).append(Effect(effect.kind, path))
    # An effect without a path, such as running a program, may be meant for any of them.
    unplaced = [effect for effect in effects if effect.kind not in (*_TOUCHING, *READING)]
    folder = around.situation.folder
    return [Reached(surroundings_of(folder, [worktree]), placed + unplaced) for worktree, placed in places.items()]


def _is_at_home(around: Surroundings, path: str) -> bool:
    """Most paths are, and then no other project is looked for."""
    situation = around.situation
    homes = (situation.checkout, situation.sandboxes, situation.own.path if situation.own else "")
    return bool(around.project) and any(within(path, home) for home in homes)


def _has_a_say(around: Surroundings, project: Project) -> bool:
    """Beside an agent's own project, one that nobody works in may be its throwaway clone."""
    return not around.project or bool(markers.open_ids(project) or frozen(project))


def _paths(around: Surroundings, effect: Effect) -> list[str]:
    """Where the effect may land. Deleting a folder also deletes a checkout or a sandbox that is just below it."""
    if effect.kind not in _TOUCHING or not effect.subject.startswith("/"):
        return []
    path = resolved(as_wildcard(known_start(effect.subject)), follow_last=effect.kind != DELETE)[0]
    if _is_at_home(around, path):
        return []
    paths = [path]
    if has_wildcard(path) and path.count("*") < 4:
        paths += islice(glob.iglob(path), _MOST_MATCHES)
    if effect.kind == DELETE:
        below = (found for folder in paths for found in glob.iglob(f"{glob.escape(folder)}/*/.git"))
        paths += [os.path.dirname(found) for found in islice(below, _MOST_MATCHES)]
    return paths
