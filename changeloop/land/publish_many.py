"""Moving the targets of several repositories as one, under the leading repository's journal.

The linked ones move first. The leading one has the archive, so its ref is the commit point of them all.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from changeloop.change import multirepo
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.land import publish
from changeloop.land.follow_up import follow_up_of
from changeloop.store.journal import Journal, Plan, Step
from changeloop.store.project import Project


class _Part(NamedTuple):
    project: Project
    journal: Journal
    plan: Plan


def start(project: Project, plan: Plan) -> None:
    """Check that every repository is ready before any of them moves."""
    with _held(project, plan) as parts:
        if parts:
            for part in parts:
                _refuse_overlap(part.project, part.plan)
            _refuse_overlap(project, plan)
            Journal.of_land(project).begin("planned", plan)
        with _all_or_none(project, parts):
            publish.publish(project, Journal.of_land(project), plan)


def resume(project: Project, plan: Plan, step: Step) -> bool:
    """Says whether the targets have moved. If they cannot any more, everything is put back."""
    with _held(project, plan) as parts:
        try:
            with _all_or_none(project, parts if step != "done" else []):
                has_moved = publish.resume(project, Journal.of_land(project), plan, step)
        except publish.Moved:
            return False
        if not has_moved:
            _take_back(project, parts)
        return has_moved


def abort(project: Project, plan: Plan, step: Step) -> bool:
    """Says whether the commit point had passed already, in which case nothing is put back."""
    with _held(project, plan) as parts:
        has_moved = publish.abort(project, Journal.of_land(project), plan, step)
        if not has_moved:
            _take_back(project, parts)
        return has_moved


def _refuse_overlap(project: Project, plan: Plan) -> None:
    if checkout := publish.checkout_in(project, plan):
        publish.refuse_overlap(checkout, plan.old, plan.new, follow_up_of(plan).given_up)


@contextmanager
def _held(project: Project, plan: Plan) -> Iterator[list[_Part]]:
    """The linked repositories, under their own Land locks. Waiting for one could deadlock, so it is refused."""
    with ExitStack() as stack:
        parts = []
        for path, its_plan in follow_up_of(plan).linked:
            other = multirepo.linked(project, path)
            if not stack.enter_context(other.locks.if_free("land")) or Journal.of_land(other).is_open:
                fix = "Let it end there, then run this again."
                raise Refusal("target-busy", f"A Land is under way in {other.home}.", fix)
            parts.append(_Part(other, Journal.of_land(project).part(path), its_plan))
        yield parts


@contextmanager
def _all_or_none(project: Project, parts: list[_Part]) -> Iterator[None]:
    try:
        for part in parts:
            _move(part)
        yield
    except BaseException as failure:
        is_stuck = isinstance(failure, Refusal) and failure.code == "journal-open"
        opened = Journal.of_land(project).read()
        if parts and opened and not is_stuck and not publish.abort(project, Journal.of_land(project), *opened):
            _take_back(project, parts, cause=f"{failure}\n")
        raise


def _move(part: _Part) -> None:
    if opened := part.journal.read():
        publish.resume(part.project, part.journal, *opened)
    if not refs.contains(part.project.git, part.plan.ref, part.plan.new):
        publish.publish(part.project, part.journal, part.plan)


def _take_back(project: Project, parts: list[_Part], cause: str = "") -> None:
    stuck = [part for part in reversed(parts) if not _move_back(part)]
    Journal.of_land(project).close()
    if stuck:
        places = " and ".join(f"{part.project.home} (commit {part.plan.new[:10]})" for part in stuck)
        message = f"{cause}The change has not landed here, but its part in {places} stays: someone has built on it."
        fix = "Fix the cause, then `{command}` and land it again to finish. Or revert that commit there."
        raise Refusal("half-landed", message, fix, command=f"cl change sync {stuck[0].plan.changes[0]}")


def _move_back(part: _Part) -> bool:
    """Says whether the repository is rid of its part. It is not if someone has committed on it, or edited it."""
    project, journal, plan = part
    if opened := journal.read():
        (publish.abort if opened[0].new == plan.new else publish.resume)(project, journal, *opened)
    if refs.resolve(project.git, plan.ref) == plan.new:
        try:
            publish.publish(project, journal, publish.plan_for(project, plan.ref, plan.new, plan.old, plan.changes))
        except Refusal as refusal:
            if refusal.code == "journal-open":
                raise
    return not refs.contains(project.git, plan.ref, plan.new)
