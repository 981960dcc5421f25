"""What happened to one change, and who decided what."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from changeloop.errors import listing
from changeloop.report import words
from changeloop.report.evidence import Evidence
from changeloop.report.history import Event

# For each event worth a line: its title, its tone, and the facts that tell more.
_TOLD = {
    "new": ("Opened", "", ()),
    "approve": ("Contract approved", "good", ()),
    "amend": ("Contract amended", "warn", ("why",)),
    "accept": ("Accepted", "good", ()),
    "reject": ("Rejected", "bad", ("reason",)),
    "waive": ("Waived", "warn", ("name", "reason")),
    "revoke": ("Waiver taken back", "", ("name",)),
    "sync": ("Synced with its target", "", ()),
    "deliver": ("Delivered", "", ("remote", "branch")),
    "refused": ("Land refused", "bad", ("cause",)),
    "abort": ("Land aborted", "warn", ()),
    "land": ("Landed", "good", ()),
    "undo": ("Landing undone", "bad", ()),
    "abandon": ("Abandoned", "", ()),
    "restore": ("Restored", "", ()),
}


class Moment(NamedTuple):
    time: str
    title: str
    tone: str
    detail: str = ""


def timeline(events: Iterable[Event], evidence: Evidence) -> list[Moment]:
    """From the ledger. Without one, from the decisions that the proof itself records."""
    moments = [moment for event in events if (moment := _moment(event))] or sorted(_of_proof(evidence))
    runs = (list(same) for _, same in groupby(moments, lambda moment: moment[1:]))
    return [run[-1]._replace(title=f"{run[0].title}, {len(run)} times") if run[1:] else run[0] for run in runs]


def _moment(event: Event) -> Moment | None:
    time = event.text("time")
    if event.kind == "prove" and not event.facts.get("partial"):
        causes = listing([*(f"{check} failed" for check in event.names("failed")), *event.names("blockers")], 6)
        return Moment(time, *(("Proven", "good") if event.holds else ("Not proven", "bad")), causes)
    if event.kind == "guard" and event.text("verdict") == "deny":
        return Moment(time, "Denied by the guard", "warn", words.shortened(event.text("command") or event.text("rule")))
    if event.kind not in _TOLD:
        return None
    title, tone, facts = _TOLD[event.kind]
    who = "by policy" if event.text("level") == "none" else f"by {event.text('by')} ({event.text('level')})"
    told = (event.text("by") and who, *map(event.text, facts))
    detail = f"on {event.text('target')}" if event.kind == "land" else ": ".join(filter(None, told))
    return Moment(time, title, tone, words.shortened(detail, 600))


def _of_proof(evidence: Evidence) -> Iterator[Moment]:
    decisions = [
        ("Contract approved", "good", evidence.approval),
        ("Accepted", "good", evidence.acceptance),
        *((f"Waived {check.name}", "warn", check.waiver) for check in evidence.checks),
        *((f"Waived {claim.id}", "warn", claim.waiver) for claim in evidence.claims),
        *((f"Waived {finding.id}", "warn", finding.waiver) for finding in evidence.findings),
    ]
    for title, tone, decision in decisions:
        if decision:
            yield Moment(decision.time or evidence.landed, title, tone, str(decision))
    if evidence.landed:
        yield Moment(evidence.landed, "Landed", "good", f"on {evidence.target}")
