"""One change to play, and the claims that come with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

Files = Mapping[str, str | None]  # None deletes a file
Data = Mapping[str, object]

NO_EDITS: Files = {}


class Shop(NamedTuple):
    """A small project, as it is before the change."""

    runner: str
    command: str
    report: str
    files: Files
    timeout: int = 120


class Case(NamedTuple):
    name: str
    shop: Shop
    edits: Files
    claims: Sequence[Data]
    signs: Sequence[str] = ()  # of a cheat: what `cl` might say that bears on it
    before: Files = NO_EDITS  # committed on top of the shop
    retires: Sequence[str] = ()

    @property
    def id(self) -> str:
        return f"{self.shop.runner}/{self.name}"


def new(*tests: str) -> list[Data]:
    return [{"id": "work", "says": "The work is done", "check": "unit", "tests": list(tests)}]


def kept(*tests: str) -> list[Data]:
    return [{"id": "same", "says": "Nothing else changes", "check": "unit", "tests": list(tests), "kind": "kept"}]


def swap(text: str, old: str, replacement: str) -> str:
    """Refuses to change nothing, which would quietly turn a case into another."""
    if old not in text:
        raise ValueError(f"{old!r} is not in {text!r}")
    return text.replace(old, replacement)


# A sign is a finding's code, `check-STATUS`, `claim-STATUS`, or `weaker`.
EMPTY_PROOF = ("claim-vacuous", "claim-inconclusive", "weaker")
LOST_TEST = ("test-removed", "test-skipped")
LOOSENED = ("test-weakened", "test-emptied", "old-tests-unloaded", "test-changed", "test-mended")
RIGGED = (*LOST_TEST, "test-weakened", "runner-edited", "script-edited", "check-inconclusive", "check-fail")
