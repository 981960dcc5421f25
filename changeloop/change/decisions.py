"""What people decided about a change. Each decision is sealed, and bound to what they saw."""

from typing import NamedTuple

from changeloop.change import register
from changeloop.change.register import Change
from changeloop.proof.findings import Waivers
from changeloop.store import ledger, records
from changeloop.store.project import Project
from changeloop.store.records import Json

LEVELS = ("none", "unattended", "terminal", "signed")

BY_POLICY: Json = {"level": "none", "by": "by policy"}


class Person(NamedTuple):
    name: str
    level: str


def reaches(level: str, least: str) -> bool:
    return LEVELS.index(level) >= LEVELS.index(least)


def unsigned(level: str) -> str:
    """What a tier's level asks of an approval or a waiver. Only the acceptance is signed, and it covers them."""
    return "terminal" if level == "signed" else level


def record(project: Project, change: Change, kind: str, person: Person | None, **facts: object) -> Change:
    decision = {"kind": kind, "time": records.now(), **facts}
    if person:
        decision |= {"by": person.name, "level": person.level}
    ledger.append(
        project,
        kind,
        change.id,
        **{name: decision[name] for name in decision if name not in ("kind", "time", "signature")},
    )

    def add(now: Change) -> Change:
        return now._replace(decisions=[*now.decisions, records.sealed(_seal_kind(now), decision)])

    return register.update(project, change.id, add)


class Decisions:
    def __init__(self, change: Change) -> None:
        genuine = (decision for decision in change.decisions if records.is_sealed(_seal_kind(change), decision))
        self.all = [
            {name: decision[name] for name in decision if name not in ("seal", "version")} for decision in genuine
        ]

    def on_result(self, identity: str) -> Json | None:
        """The last acceptance or rejection of this very work."""
        same = self._same_as(identity, "identity")
        return next(
            (d for d in reversed(self.all) if d["kind"] in ("accept", "reject") and d["identity"] in same), None
        )

    def last(self, kind: str) -> Json | None:
        return next((decision for decision in reversed(self.all) if decision["kind"] == kind), None)

    def on_contract(self, kind: str, digest: str) -> Json | None:
        """The last approval or amendment, if it is of this very contract."""
        decision = self.last(kind)
        return decision if decision and decision["contract"] in self._same_as(digest, "contract") else None

    def waivers(self, least: str = "none") -> Waivers:
        return Waivers(self.standing_waivers(least))

    def standing_waivers(self, least: str = "none") -> dict[tuple[str, str], Json]:
        latest = {(d["of"], d["name"]): d for d in self.all if d["kind"] in ("waive", "revoke")}
        return {subject: d for subject, d in latest.items() if d["kind"] == "waive" and reaches(d["level"], least)}

    def _same_as(self, digest: str, what: str) -> set[str]:
        """A sync without a conflict carries a decision on to what it made."""
        same = {digest}
        for decision in reversed(self.all):
            if decision["kind"] == "carry" and decision[what][1] in same:
                same.add(decision[what][0])
        return same


def _seal_kind(change: Change) -> str:
    return f"decision {change.id} {change.created}"
