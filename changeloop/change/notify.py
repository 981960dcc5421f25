"""Giving the `notify` command one event each time that a change comes to wait for a person."""

import json
import os
from contextlib import suppress
from typing import Literal, NamedTuple

from changeloop.change import budget, questions, registry, runs, steps, words
from changeloop.change.answers import ChangeStatus, Question, State, Step
from changeloop.change.branches import current_target
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.position import position_of
from changeloop.contract.config import config_of_target
from changeloop.errors import Refusal
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox import secrets, shell
from changeloop.sandbox.output import Output
from changeloop.store import records, work
from changeloop.store.codec import Omittable, to_json
from changeloop.store.project import Project
from changeloop.store.redaction import Redactor

_TIMEOUT_SECONDS = 15

Kind = Literal["ready", "question", "budget", "stuck"]


class Event(NamedTuple):
    event: Kind
    id: str  # the same if a kill makes it come again
    change: str
    state: State
    target: str
    sandbox: str
    why: str
    next: Step
    time: str
    question: Omittable[Question] = None


def announce(project: Project, change_id: str) -> None:
    """A change that cannot be judged has no event."""
    with suppress(Refusal):
        position = position_of(project, registry.load_open(project, change_id))
        if position.policy.notify:
            tell_of(project, evaluate(Scheduler(project), position))


def tell_of(project: Project, seen: Evaluation) -> None:
    """While an agent is driven, nothing is final. Its runner tells of the change when it lets go."""
    command = seen.position.policy.notify
    if not command or runs.is_running(project, seen.id):
        return
    for event in _events(project, seen):
        if event.id not in _sent(project, seen.id):
            _send_once(project, command, event, words.redactor(project, seen.position))


def tell_of_stop(project: Project, status: ChangeStatus) -> None:
    """For a stop of `cl run` that no judgement of the change shows, such as a broken sandbox."""
    with suppress(Refusal):
        change = registry.load_open(project, status.change)
        target, tip = current_target(project, change.target)
        policy, step = config_of_target(project, target, tip.tree), status.next
        if policy.notify and step:
            name = records.digest(change.id, change.created, step, len(runs.attempts_of(project, change.id)))[:16]
            event = Event("stuck", name, change.id, status.state, target, change.place, status.why, step, records.now())
            _send_once(project, policy.notify, event, secrets.redactor_for(project, policy))


def _send_once(project: Project, command: str | list[str], event: Event, redact: Redactor) -> None:
    with project.locks.if_free(f"notify/{event.id}") as is_ours:  # no waiting: the command itself may call cl
        if is_ours and event.id not in _sent(project, event.change):
            _send(project, command, event, redact)
            with project.locks.hold("notified"):
                work.note(project, event.change, "notified", {"events": [*_sent(project, event.change), event.id]})


def _sent(project: Project, change_id: str) -> list[str]:
    return list(work.recall(project, change_id, "notified").get("events", []))


def _events(project: Project, seen: Evaluation) -> list[Event]:
    position, step = seen.position, steps.next_step(seen)
    change, renewals = position.change, budget.renewals(project, seen.id)

    def event(kind: Kind, *occasion: object) -> Event:
        name = records.digest(change.id, change.created, kind, occasion)[:16]
        why, sandbox = position.contract.why or change.why, str(position.sandbox.path)
        return Event(kind, name, change.id, seen.state, change.target, sandbox, why, step, records.now())

    if waiting := questions.unanswered(seen.decisions):
        return [event("question", question.id)._replace(question=question) for question in waiting]
    if steps.is_done(seen):
        is_decided = seen.acceptance and seen.acceptance.level != "none"
        return [] if is_decided else [event("ready", position.identity, renewals)]
    if step.owner != "human":
        return []
    if seen.over_budget:
        return [event("budget", renewals, position.policy.budget)]
    return [event("stuck", renewals, len(runs.attempts_of(project, seen.id)), [each.id for each in seen.blockers()])]


def _send(project: Project, command: str | list[str], event: Event, redact: Redactor) -> None:
    """The command runs in the main checkout, so that no change can edit a script that it names."""
    event = event._replace(why=redact(event.why), next=event.next._replace(why=redact(event.next.why)))
    output = Output()
    with shell.private_folder() as folder:
        (folder / "event").write_text(json.dumps({"version": records.FORMAT, **to_json(event)}) + "\n")
        ending = shell.run(command, project.home, os.environ, output, _TIMEOUT_SECONDS, shell.Wiring(folder / "event"))
    if ending.code != 0:
        cause = ending.mishap or f"it ended with code {ending.code}"
        last_words = redact(output.text()).strip().rpartition("\n")[2][:200]
        project.progress.tell(
            f"The `notify` command failed on the event `{event.event}`: {cause}. {last_words}".strip()
        )
