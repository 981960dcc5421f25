"""The open changes, sorted by whose move it is. A stack stays together, where its most urgent change belongs."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from changeloop.change.answers import ChangeStatus
from changeloop.proof.verdict import FAILING
from changeloop.report.attention import needing_attention

Group = Literal["waiting", "running", "blocked", "unproven"]

GROUPS: tuple[Group, ...] = get_args(Group)


class Row(NamedTuple):
    status: ChangeStatus
    group: Group
    move: str  # what the person is asked to do
    reasons: list[str]


def grouped(changes: Sequence[ChangeStatus]) -> dict[Group, list[list[Row]]]:
    """Each group has stacks, parents first. Most are of one change."""
    groups: dict[Group, list[list[Row]]] = {group: [] for group in GROUPS}
    names = {status.change for status in changes}
    for status in changes:
        if status.parent not in names:
            stack = list(_stack(status, changes))
            groups[min((row.group for row in stack), key=GROUPS.index)].append(stack)
    return groups


def _stack(status: ChangeStatus, changes: Sequence[ChangeStatus]) -> Iterator[Row]:
    yield _row(status)
    for child in changes:
        if child.parent == status.change:
            yield from _stack(child, changes)


def _row(status: ChangeStatus) -> Row:
    attention = needing_attention(status)
    step = [status.next.why] if status.next else []
    if asked := [question.text for question in status.questions or () if not question.answer]:
        return Row(status, "waiting", "Answer", asked)
    if status.running:
        return Row(status, "running", "", [])
    if status.state == "proven":
        return Row(status, "waiting", "Review", [item.message for item in attention])
    if status.state == "accepted":
        return Row(status, "waiting", "" if status.parent else "Land", step)
    if status.lacks_only_approval:
        return Row(status, "waiting", "Approve", step)
    blockers = [item.message for item in attention if item.blocks]
    if status.next and status.next.owner == "human":
        return Row(status, "waiting", "Decide", list(dict.fromkeys([*step, *blockers])))
    results = {*(check.status for check in status.checks), *(claim.status for claim in status.claims)}
    is_stopped = results.intersection(FAILING) or any(finding.blocking for finding in status.findings)
    if is_stopped and status.state != "draft":
        return Row(status, "blocked", "", blockers)
    return Row(status, "unproven", "", blockers or step)
