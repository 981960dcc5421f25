"""`cl run ID`: start an agent, prove its work, and start it again, until the change is proven or needs a person."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from changeloop.agents import freeze
from changeloop.change import attempts, budget, notify, proving, registry, runs, stacks, steps
from changeloop.change import status as states
from changeloop.change.answers import Attempt, ChangeStatus
from changeloop.change.decisions import Decisions
from changeloop.change.position import Position
from changeloop.driving import processes
from changeloop.driving.agent import line_up
from changeloop.driving.attempt import AgentRun, note_in_ledger
from changeloop.driving.brief import brief_of
from changeloop.driving.escalation import Escalation, Stop
from changeloop.driving.monitor import Monitor, seconds_since
from changeloop.errors import Error, Refusal
from changeloop.land import sync
from changeloop.report import formatting
from changeloop.store.project import Project

DONE = ("proven", "accepted", "delivered", "archived")


class Request(NamedTuple):
    agent: str | None = None  # default: the config's
    fallbacks: Sequence[str] = ()
    after_a_stop: bool = True  # go on where an earlier run gave up


def drive(project: Project, change_id: str | None, request: Request) -> ChangeStatus:
    """The status has an `error` unless the change is proven."""
    refuse_unless_allowed(project)
    position = proving.workable(project, change_id)
    name = position.change.id
    escalation = Escalation(
        line_up(project, position.policy, request.agent, request.fallbacks), position.policy.backoff
    )
    with runs.claim(project, name):
        _clear_up_after_the_last_runner(project, name)
        if request.after_a_stop:
            budget.lift_stop(project, name)
            attempts.start_over(project, name)
        try:
            _Driver(project, name, escalation).run()
        except Refusal:
            if not _is_broken(_status_of(project, name)):
                raise
    notify.announce(project, name)
    return outcome(project, name, announcing=True)


def refuse_unless_allowed(project: Project) -> None:
    if processes.is_driven(project):
        message = "An agent or a check that `cl` has started cannot start agents, which would outrun its budget."
        raise Refusal("needs-person", message, "Do the work yourself, or stop with `cl ask`.")
    if frozen := freeze.frozen(project):
        fix = "A person lifts it with `{command}`."
        raise Refusal("frozen", f"The project is frozen: {frozen.why}", fix, command="cl freeze --lift")


def is_due(project: Project, status: ChangeStatus) -> bool:
    """Whether there is work on it that an agent can do."""
    is_the_agents = status.next and status.next.owner == "agent" and status.state not in DONE
    return bool(is_the_agents) and not _awaits_approval(project, status)


def outcome(project: Project, change_id: str, *, announcing: bool = False) -> ChangeStatus:
    status = _status_of(project, change_id)
    if status.state in DONE:
        return status
    judged = status.next
    if status.state == "abandoned":
        back = ("Bring it back", f"cl change restore {change_id}")
        status = status._replace(next=steps.for_person("It was abandoned.", back))
    elif _is_broken(status) and status.next:
        why = f"{status.findings[0].message} {status.next.why}"
        status = status._replace(next=steps.for_person(why, ("See to that", status.next.command)))
    elif _awaits_approval(project, status):
        why = "The guard lets no code be written until the contract is approved."
        status = status._replace(next=steps.for_person(why, ("Approve it", f"cl approve {change_id}")))
    if announcing and status.next != judged:
        notify.tell_of_stop(project, status)
    fix = f"{status.next.why} Run `{status.next.command}`." if status.next else f"It is {status.state}."
    return status._replace(error=Error("not-proven", f"{change_id} is not proven.", fix))


class _Driver:
    def __init__(self, project: Project, name: str, escalation: Escalation) -> None:
        self._project, self._name, self._escalation = project, name, escalation
        self._monitor = Monitor(project, name)

    def run(self) -> None:
        project, turn = self._project, self._escalation.first()
        status = states.of_named(project, self._name)
        for last in runs.attempts_of(project, self._name)[-1:]:
            if last.ending in ("interrupted", "lost"):
                turn = turn._replace(remedy="retry")
            elif last.state is None:  # only its proof was cut short
                _, status = self._prove(last)
        if is_due(project, status):
            status = self._follow_the_parent(status)
        while is_due(project, status):
            refuse_unless_allowed(project)
            position = proving.set_up(project, proving.workable(project, self._name))
            attempt = AgentRun(project, position, turn.agent, self._monitor).run(
                brief_of(project, position, status, turn.remedy)
            )
            _warn_of_unmeasured_usage(project, position, attempt)
            attempt, status = self._prove(attempt)
            if not is_due(project, status):
                return
            following = self._escalation.after(attempt, status)
            if isinstance(following, Stop):
                budget.stop(project, self._name, _explained(following, attempt), status.snapshot or "")
                return
            turn = following
            if turn.pause:
                self._pause(attempt, min(turn.pause, budget.seconds_left(project, self._name, position.policy)))
                status = states.of_named(project, self._name)

    def _prove(self, attempt: Attempt) -> tuple[Attempt, ChangeStatus]:
        project, name = self._project, self._name
        self._monitor.show(phase="proving", last_line="")
        attempts.start_over(project, name)  # here it is the escalation that answers a repeated failure
        is_to_prove = attempt.ending != "asked" and registry.load(project, name).phase == "open"
        judged = proving.prove(project, name) if is_to_prove else states.of_named(project, name)
        attempt = attempt._replace(state=judged.state)
        runs.save_attempt(project, name, attempt)
        project.progress.note(f"{name}: attempt {attempt.number} {attempt.ending}, and the change is {judged.state}")
        return attempt, states.of_named(project, name)  # now with this attempt charged

    def _pause(self, attempt: Attempt, seconds: float) -> None:
        words = f"trying again in {formatting.duration(seconds)}"
        self._monitor.show(phase="waiting", last_line=words)
        self._project.progress.note(f"{self._name}: {words}")
        start = time.monotonic()
        try:
            time.sleep(seconds)
        finally:
            runs.save_attempt(self._project, self._name, attempt._replace(waited=seconds_since(start)))

    def _follow_the_parent(self, status: ChangeStatus) -> ChangeStatus:
        """A child needs its parent's work as that is now. A conflict is left for the agent."""
        project, change = self._project, registry.load(self._project, self._name)
        if change.borrowed or change.conflict or all(finding.code != "parent-moved" for finding in status.findings):
            return status
        related = [*stacks.ancestors(project, change), *(child.id for child in stacks.children(project, change.id))]
        if any(runs.is_running(project, name) for name in related):
            return status
        try:
            sync.sync(project, change.id)
        except Refusal as refusal:
            project.progress.tell(f"{change.id} stays behind its parent. {refusal.message}")
        return states.of_named(project, change.id)


def _status_of(project: Project, name: str) -> ChangeStatus:
    return states.status_of(project, registry.load(project, name), tolerant=True)


def _is_broken(status: ChangeStatus) -> bool:
    """It cannot be judged, as when its agent has deleted the sandbox or switched branches there."""
    return status.state == "building" and not status.snapshot


def _explained(stop: Stop, attempt: Attempt) -> str:
    if attempt.ending == "crashed" and attempt.last_line:
        return f"{stop.why} Its last words: {attempt.last_line}"
    return stop.why


def _clear_up_after_the_last_runner(project: Project, name: str) -> None:
    """If that one was killed, no process of its agent may work on beside ours."""
    if runner := runs.last_runner(project, name):
        processes.end_all(runner.token)
    for attempt in runs.attempts_of(project, name):
        if not attempt.ending:
            lost = attempt._replace(ending="lost")
            runs.save_attempt(project, name, lost)
            note_in_ledger(project, name, lost)


def _awaits_approval(project: Project, status: ChangeStatus) -> bool:
    """The contract is written, and the guard lets no code be written until a person approves it."""
    if status.state not in ("building", "stale") or not status.snapshot or not status.next:
        return False
    position = proving.workable(project, status.change)
    rules, levels = position.policy.guard, position.policy.acceptance
    is_required = rules.approve_first and any(level != "none" for level in levels)
    return is_required and status.next.owner == "agent" and not Decisions.of(position.change).last("approve")


def _warn_of_unmeasured_usage(project: Project, position: Position, attempt: Attempt) -> None:
    for kind in ("tokens", "cost"):
        if attempt.ending == "finished" and getattr(position.policy.budget, kind) and getattr(attempt, kind) is None:
            project.progress.tell(f"The agent reported no {kind}, so `budget.{kind}` could not limit it.")
