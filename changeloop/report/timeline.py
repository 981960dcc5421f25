"""What happened to one change, and who decided what."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from changeloop.change.answers import ChangeStatus
from changeloop.errors import listing
from changeloop.proof.findings import PAGE
from changeloop.report import formatting
from changeloop.report.history import Event

# For each event worth a line: its title, its tone, and the facts that tell more.
_SHOWN = {
    "new": ("Opened", "", ()),
    "approve": ("Contract approved", "good", ()),
    "amend": ("Contract amended", "warn", ("why",)),
    "accept": ("Accepted", "good", ()),
    "reject": ("Rejected", "bad", ("reason",)),
    "waive": ("Waived", "warn", ("name", "reason")),
    "revoke": ("Waiver taken back", "", ("name",)),
    "attempt": ("An agent ran", "", ("agent", "ending")),
    "renew": ("Budget renewed", "", ()),
    "ask": ("The agent asked", "warn", ("text",)),
    "answer": ("Answered", "", ("text",)),
    "comment": ("Commented", "warn", ("file", "text")),
    "reply": ("Replied", "", ("text",)),
    "sync": ("Synced with its target", "", ()),
    "deliver": ("Delivered", "", ("remote", "branch")),
    "refused": ("Land refused", "bad", ("cause",)),
    "abort": ("Land aborted", "warn", ()),
    "land": ("Landed", "good", ()),
    "undo": ("Landing undone", "bad", ()),
    "abandon": ("Abandoned", "", ()),
    "restore": ("Restored", "", ()),
}


class Entry(NamedTuple):
    time: str
    title: str
    tone: str
    detail: str = ""


def timeline(events: Iterable[Event], status: ChangeStatus) -> list[Entry]:
    """From the ledger. Without one, from the decisions that the proof itself records."""
    entries = [entry for event in events if (entry := entry_of(event))] or sorted(_of_proof(status))
    runs = (list(same) for _, same in groupby(entries, lambda entry: entry[1:]))
    return [run[-1]._replace(title=f"{run[0].title}, {len(run)} times") if run[1:] else run[0] for run in runs]


def entry_of(event: Event) -> Entry | None:
    time = event.text("time")
    if event.is_full_proof:
        causes = listing([*(f"{check} failed" for check in event.names("failed")), *event.names("blockers")], 6)
        if event.passed:
            return Entry(time, "Proven", "good", causes)
        return Entry(time, "Not proven", "bad", causes)
    if event.is_denial:
        denied = formatting.shortened(event.text("command") or event.text("rule"))
        return Entry(time, "Denied by the guard", "warn", denied)
    if event.kind not in _SHOWN:
        return None
    title, tone, facts = _SHOWN[event.kind]
    if event.kind == "land":
        return Entry(time, title, tone, f"on {event.text('target')}")
    parts = [event.text(fact) for fact in facts]
    if by := event.text("by"):
        level = event.text("level")
        if event.text("via") == PAGE:
            level += ", on the page"
        parts.insert(0, "by policy" if level == "none" else f"by {by} ({level})")
    return Entry(time, title, tone, formatting.shortened(": ".join(filter(None, parts)), 600))


def _of_proof(status: ChangeStatus) -> Iterator[Entry]:
    decisions = [("Contract approved", "good", status.approval), ("Accepted", "good", status.acceptance)]
    decisions += ((f"Waived {name}", "warn", waiver) for _, name, waiver in status.waivers())
    for title, tone, decision in decisions:
        if decision:
            yield Entry(decision.time or status.landed or "", title, tone, str(decision))
    if status.landed:
        yield Entry(status.landed, "Landed", "good", f"on {status.target}")
