"""Whether the work has answered a rejection.

An edit answers one if it changes the substance of the work. One that changes only the wording needs a reply as well,
and then a person has to accept the change, whatever the policy.
"""

from typing import NamedTuple

from changeloop.change import substance
from changeloop.change.answers import Message
from changeloop.change.decisions import Decisions, Entry
from changeloop.change.position import Position
from changeloop.proof.findings import Finding
from changeloop.store.project import Project

REF = 0  # of a reply to a rejection; comments are numbered from 1


class Rejection(NamedTuple):
    by: str
    reason: str
    time: str | None
    replies: list[Message]


class Ruling(NamedTuple):
    entry: Entry | None  # the acceptance or the rejection that stands
    is_reworded: bool = False  # the work differs from some that was rejected, but only in its wording


def of(decisions: Decisions) -> list[Rejection]:
    """Those since the last acceptance, oldest first."""
    found: list[Rejection] = []
    for entry in decisions.since_acceptance():
        if entry.kind == "reject":
            found.append(Rejection(entry.by, entry.reason or "", entry.time, []))
        elif found and _is_reply(entry):
            found[-1].replies.append(entry.message)
    return found


def ruling_on(project: Project, position: Position, decisions: Decisions) -> Ruling:
    exact = decisions.on_result(position.identity)
    if exact and exact.kind == "reject":
        return Ruling(exact)
    has_reply = False
    for entry in reversed(decisions.since_acceptance()):
        has_reply = has_reply or _is_reply(entry)
        if entry.kind == "reject" and entry.snapshot and _is_same_work(project, position, entry):
            return Ruling(exact if has_reply else entry, is_reworded=True)
    return Ruling(exact)


def findings_of(change_id: str, ruling: Ruling) -> list[Finding]:
    if not ruling.entry or ruling.entry.kind != "reject":
        return []
    fix = "Change the work as they ask, then prove it again. If you disagree, say so with `cl ask`."
    if ruling.is_reworded:
        fix = (
            "Since then only layout, comments or wording have changed. Change the work as they ask. If wording is "
            f'what they asked for, say so: `cl comment reply {change_id} rejection "..."`.'
        )
    return [Finding("rejected", "", f"{ruling.entry.by} rejected this: {ruling.entry.reason}", fix)]


def _is_reply(entry: Entry) -> bool:
    return entry.kind == "reply" and entry.ref == REF


def _is_same_work(project: Project, position: Position, entry: Entry) -> bool:
    question = ("same work", position.change.id, entry.snapshot, entry.base, position.tree, position.base.tree)
    return project.cache.remember(question, lambda: substance.is_same(project, position, entry.snapshot, entry.base))
