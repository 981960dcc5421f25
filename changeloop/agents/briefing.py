"""What an agent is told when it starts, and when it wants to stop."""

from changeloop.agents import authors
from changeloop.change import registry
from changeloop.change.answers import ChangeStatus
from changeloop.change.record import Change
from changeloop.change.status import status_of
from changeloop.guard.situation import Situation
from changeloop.store import records, work
from changeloop.store.project import Project

_MOST_CHANGES = 5
_UNPROVEN = ("draft", "building", "stale")


def at_start(project: Project, situation: Situation) -> str:
    changes = _nearest_first(project, situation)
    lines = ["This project uses changeloop: work in a change's sandbox, and prove the work with `cl prove`."]
    if situation.frozen is not None:
        lines.append(f"It is frozen, so you may only read. The reason: {situation.frozen}")
    for change in changes[:_MOST_CHANGES]:
        status = status_of(project, change, tolerant=True)
        lines.append(f"- {change.id} ({status.state}) in {status.sandbox}. {_next(status)}")
    if len(changes) > _MOST_CHANGES:
        lines.append(f"- and {len(changes) - _MOST_CHANGES} more, which `cl status` lists.")
    if not changes:
        lines.append('No change is open. Before you edit, run `cl change new ID --why "..."`.')
    lines.append('If a change is unclear or cannot be done honestly, run `cl ask "QUESTION" --option A --option B`.')
    return "\n".join(lines)


def at_stop(project: Project, situation: Situation, session: str) -> str | None:
    """Why the agent must go on, if it must."""
    if situation.frozen is not None:
        return None
    changes = _nearest_first(project, situation)
    own = changes[:1] if situation.own else [each for each in changes if authors.may_be_of(project, each.id, session)]
    for change in own[:_MOST_CHANGES]:
        status = status_of(project, change, tolerant=True)
        if _awaits_approval(situation, status):
            continue
        if _is_for_the_agent(status) and _has_moved(project, status, session):
            unproven = f"The change {change.id} in {status.sandbox} is not proven: it is {status.state}."
            way_out = f'If you cannot go on, run `cl ask {change.id} "QUESTION"`. If it is not yours, say so and stop.'
            return f"{unproven} {_next(status)} {way_out}"
    return None


def _nearest_first(project: Project, situation: Situation) -> list[Change]:
    own = situation.own.change if situation.own else None
    newest_first = registry.open_changes(project)[::-1]
    return sorted(newest_first, key=lambda change: change.id != own)


def _next(status: ChangeStatus) -> str:
    step = status.next
    return f"Next ({step.owner}): {step.why} Run `{step.command}`." if step else ""


def _is_for_the_agent(status: ChangeStatus) -> bool:
    is_stuck = any(finding.code == "no-progress" for finding in status.findings)
    return status.state in _UNPROVEN and status.next is not None and status.next.owner == "agent" and not is_stuck


def _awaits_approval(situation: Situation, status: ChangeStatus) -> bool:
    """The contract is written, and the guard lets no code be written until a person approves it."""
    needs_approval = situation.guard.approve_first and status.state != "draft"
    return needs_approval and not situation.is_approved(status.change)


def _has_moved(project: Project, status: ChangeStatus, session: str) -> bool:
    """Whether anything is new since the agent was last sent back. If not, sending it again would only loop."""
    stand = records.digest(session, status.snapshot, status.state, status.next)
    seen = work.recall(project, status.change, "sent-back").get("stands", [])
    work.note(project, status.change, "sent-back", {"stands": [*seen[-50:], stand]})
    return stand not in seen
