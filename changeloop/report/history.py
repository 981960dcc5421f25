"""The ledger as events, and grouped by change."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from changeloop.store import ledger
from changeloop.store.project import Project
from changeloop.store.records import Json

DAY = 86400


class Event(NamedTuple):
    kind: str
    change: str
    at: float
    facts: Json

    def text(self, name: str) -> str:
        return str(self.facts.get(name) or "")

    def number(self, name: str) -> float:
        value = self.facts.get(name)
        return value if isinstance(value, int | float) else 0

    def names(self, name: str) -> list[str]:
        value = self.facts.get(name)
        return [str(item) for item in value] if isinstance(value, list) else []

    @property
    def is_full_proof(self) -> bool:
        return self.kind == "prove" and not self.facts.get("partial")

    @property
    def is_denial(self) -> bool:
        return self.kind == "guard" and self.text("verdict") == "deny"

    @property
    def passed(self) -> bool:
        """Whether a proof passed. A missing approval is not the agent's fault, so it does not count as a failure."""
        awaits_approval = self.names("blockers") == ["approval-needed"] and not self.names("failed")
        return self.text("state") in ("proven", "accepted") or awaits_approval


class ChangeHistory(NamedTuple):
    change: str
    events: list[Event]

    @property
    def proofs(self) -> list[Event]:
        return [event for event in self.events if event.is_full_proof]

    @property
    def landing(self) -> Event | None:
        """The last landing, unless it was undone."""
        last = next((event for event in reversed(self.events) if event.kind in ("land", "undo")), None)
        return last if last and last.kind == "land" else None

    @property
    def end(self) -> Event:
        return self.landing or self.events[-1]

    @property
    def cycle_seconds(self) -> float | None:
        opening = next((event for event in self.events if event.kind == "new"), None)
        return max(0, self.landing.at - opening.at) if opening and self.landing else None

    @property
    def check_seconds(self) -> float:
        return round(sum(event.number("seconds") for event in self.events if event.kind == "run"), 3)

    def waits(self) -> Iterator[tuple[Event, float]]:
        """Each acceptance or rejection of proven work, with the time for which that work had been ready."""
        ready_since = None
        for event in self.events:
            if event.is_full_proof:
                if not event.passed:
                    ready_since = None
                elif ready_since is None or event.number("ran"):
                    ready_since = event.at
            elif event.kind in ("accept", "reject") and ready_since is not None:
                yield event, max(0, event.at - ready_since)
                ready_since = None


def events_of(project: Project) -> list[Event]:
    events = []
    moves = set()
    for entry in ledger.entries(project):
        with suppress(ValueError):
            event = Event(str(entry["event"]), str(entry["change"] or ""), seconds_of(str(entry["time"])), entry)
            if event.kind in ("land", "undo"):
                # A Land that is resumed after a kill records itself again.
                if (move := (event.kind, event.change, event.text("commit"))) in moves:
                    continue
                moves.add(move)
            events.append(event)
    return events


def by_change(events: Iterable[Event]) -> list[ChangeHistory]:
    grouped: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        grouped[event.change].append(event)
    return [ChangeHistory(change, own) for change, own in grouped.items() if change]


def seconds_of(time: str) -> float:
    return datetime.fromisoformat(time).timestamp()
