"""Early warning that two open changes touch the same file or requirement.

Each change's footprint is noted. Another change is looked at afresh only if one of our paths has moved in its sandbox.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from changeloop.change import registry, stacks
from changeloop.change.position import Position, position_of
from changeloop.change.record import Change
from changeloop.contract import kinds
from changeloop.errors import Refusal, listing
from changeloop.proof.findings import Finding
from changeloop.store import work
from changeloop.store.project import Project

_MOST_PROBES = 200
_CLOCK_SLACK_NS = 20_000_000  # file times lag the clock by a tick


class Footprint(NamedTuple):
    seen: int = 0  # when, in nanoseconds
    paths: Sequence[str] = ()
    requirements: Sequence[tuple[str, str]] = ()  # the capability and the name of each


def findings_of(project: Project, position: Position, seen_at: int) -> Iterator[Finding]:
    ours = _footprint(position, seen_at)
    if not ours.paths and not ours.requirements:
        return
    kin = {position.change.id, *stacks.ancestors(project, position.change)}
    for other in registry.open_changes(project):
        is_stacked = other.id in kin or position.change.id in stacks.ancestors(project, other)
        if not is_stacked and other.target == position.change.target and other.phase == "open":
            theirs = _footprint_of(project, other, ours)
            if shared := [f"“{each[1]}” of {each[0]}" for each in ours.requirements if each in theirs.requirements]:
                yield _finding("requirement-overlap", other, shared, position)
            if shared := sorted(set(ours.paths).intersection(theirs.paths)):
                yield _finding("file-overlap", other, shared, position)


def note(project: Project, position: Position, seen_at: int) -> Footprint:
    footprint = _footprint(position, seen_at)
    work.note(project, position.change.id, "footprint", footprint)
    return footprint


def _footprint(position: Position, seen_at: int) -> Footprint:
    return Footprint(seen_at, position.work, list(position.contract.requirements))


def _footprint_of(project: Project, other: Change, ours: Footprint) -> Footprint:
    noted = work.recall_as(Footprint, project, other.id, "footprint")
    deltas = {f"{kinds.contract_folder(other.id)}/specs/{capability}/spec.md" for capability, _ in ours.requirements}
    probes = [*deltas, *ours.paths[:_MOST_PROBES]]
    if all(_last_change(other.place, path) < noted.seen - _CLOCK_SLACK_NS for path in probes):
        return noted
    started = time.time_ns()
    with suppress(Refusal):
        return note(project, position_of(project, other), started)
    return noted


def _last_change(root: str, path: str) -> float:
    """For a file that is not there, the time of its nearest folder, which moves when it comes or goes."""
    while True:
        with suppress(OSError):
            return os.lstat(f"{root}/{path}").st_ctime_ns
        if not path:
            return float("inf")
        path = path.rpartition("/")[0]


def _finding(code: str, other: Change, shared: list[str], position: Position) -> Finding:
    message = f"The open change {other.id} also touches {listing(shared)}."
    fix = f"If it lands first, `cl change sync {position.change.id}` brings its work in."
    return Finding(code, other.id, message, fix, blocking=False)
