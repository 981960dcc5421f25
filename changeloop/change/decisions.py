"""What people decided and said about a change. Each decision is sealed, and bound to what they saw."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, Self

from changeloop.change import registry
from changeloop.change.answers import Message
from changeloop.change.record import Change
from changeloop.contract.schema import Level
from changeloop.proof.findings import Decision, Waiver
from changeloop.store import ledger, records
from changeloop.store.codec import Mismatch, from_json
from changeloop.store.project import Project
from changeloop.store.records import Json

LEVELS = ("none", "unattended", "terminal", "signed")

BY_POLICY = Decision("by policy", "none")

Kind = Literal["approve", "amend", "accept", "reject", "waive", "revoke", "renew", "ask", "answer", "comment", "reply"]

# None of these can let a change land that a person has not accepted.
_UNDER_ANY_SEAL = ("reject", "revoke", "ask", "answer", "comment", "reply")


class Entry(NamedTuple):
    """One recorded decision. Each kind fills only the fields that it needs."""

    kind: Kind
    by: str = ""
    level: Level = "none"
    time: str | None = None
    reason: str | None = None
    why: str = ""  # of an amendment
    identity: str = ""  # of the work that was accepted or rejected
    snapshot: str = ""  # the trees of that work and of its base, or of the work that was commented on
    base: str = ""
    signature: Json | None = None
    contract: str = ""  # the digest and the tree of the contract that was approved or amended
    tree: str = ""
    of: str = ""  # the kind, the name and the basis of the thing that was waived
    name: str = ""
    basis: str = ""
    ref: int = 0  # the number of the question or the comment that this is, or answers
    text: str = ""
    options: Sequence[str] = ()
    file: str = ""  # the lines of a comment, in `tree`
    line: int = 0
    end_line: int = 0
    quote: str = ""
    via: str | None = None

    @classmethod
    def of_decision(cls, kind: Kind, made: Decision) -> Self:
        return cls(kind, made.by, made.level, made.time, made.reason, via=made.via)

    @property
    def message(self) -> Message:
        return Message(self.by or "the agent", self.reason or self.text, self.time)

    @property
    def decision(self) -> Decision:
        return Decision(self.by, self.level, self.time, self.reason, self.via)


class Carry(NamedTuple):
    """A sync without a conflict carries decisions from the first of each pair to the second."""

    identity: tuple[str, str]
    contract: tuple[str, str]
    is_sealed: bool = False


class Decisions(NamedTuple):
    entries: Sequence[Entry]
    carries: Sequence[Carry] = ()

    @classmethod
    def of(cls, change: Change) -> Self:
        """Some kinds count under any seal, since the person's secret may not be the reader's."""
        entries, carries = [], []
        for stored in change.decisions:
            is_sealed = records.is_sealed(_seal_kind(change), stored)
            with suppress(Mismatch):
                if stored.get("kind") == "carry":
                    carries.append(from_json(Carry, stored)._replace(is_sealed=is_sealed))
                elif is_sealed or stored.get("kind") in _UNDER_ANY_SEAL:
                    entries.append(from_json(Entry, stored))
        return cls(entries, carries)

    def on_result(self, identity: str) -> Entry | None:
        """The last acceptance or rejection of this very work. A later comment voids an acceptance."""
        same = {
            "accept": _carried_to(identity, (carry.identity for carry in self.carries if carry.is_sealed)),
            "reject": _carried_to(identity, (carry.identity for carry in self.carries)),
        }
        is_commented = False
        for entry in reversed(self.entries):
            is_commented = is_commented or entry.kind == "comment"
            if entry.identity in same.get(entry.kind, ()):
                return None if is_commented and entry.kind == "accept" else entry
        return None

    def since_acceptance(self) -> Sequence[Entry]:
        last = max((place for place, entry in enumerate(self.entries) if entry.kind == "accept"), default=-1)
        return self.entries[last + 1 :]

    def last(self, kind: Kind) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.kind == kind), None)

    def on_contract(self, kind: Kind, digest: str) -> Entry | None:
        """The last approval or amendment, if it is of this very contract."""
        entry = self.last(kind)
        same = _carried_to(digest, (carry.contract for carry in self.carries if carry.is_sealed))
        return entry if entry and entry.contract in same else None

    def waivers(self, least: Level = "none") -> dict[tuple[str, str], Waiver]:
        latest = {(entry.of, entry.name): entry for entry in self.entries if entry.kind in ("waive", "revoke")}
        return {
            thing: Waiver(entry.basis, entry.decision)
            for thing, entry in latest.items()
            if entry.kind == "waive" and reaches(entry.level, least)
        }


def reaches(level: Level, least: Level) -> bool:
    return LEVELS.index(level) >= LEVELS.index(least)


def unsigned(level: Level) -> Level:
    """What a tier's level asks of an approval or a waiver. Only the acceptance is signed, and it covers them."""
    return "terminal" if level == "signed" else level


def record(project: Project, change: Change, kind: str, person: Decision | None, **facts: object) -> Change:
    if person:
        facts |= {"by": person.by, "level": person.level}
    if person and person.via:
        facts["via"] = person.via
    ledger.append(project, kind, change.id, **{name: fact for name, fact in facts.items() if name != "signature"})
    entry = records.sealed(_seal_kind(change), {"kind": kind, "time": records.now(), **facts})
    return registry.update(project, change.id, lambda now: now._replace(decisions=[*now.decisions, entry]))


@contextmanager
def numbering(project: Project, change_id: str) -> Iterator[Change]:
    """The change as it is now, for an entry that depends on those before it."""
    with project.locks.hold("numbering"):
        yield registry.load_open(project, change_id)


def _carried_to(digest: str, carries: Iterable[tuple[str, str]]) -> set[str]:
    same = {digest}
    for before, after in reversed(list(carries)):
        if after in same:
            same.add(before)
    return same


def _seal_kind(change: Change) -> str:
    return f"decision {change.id} {change.created}"
