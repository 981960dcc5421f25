"""Things that cl noticed, and the waivers by which a person lets one go."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from changeloop.contract.schema import Claim, Level
from changeloop.store import records
from changeloop.store.codec import Omittable

ANY_BASIS = "*"  # of a waiver from another machine, whose keys differ from ours
PAGE = "page"


class Decision(NamedTuple):
    by: str
    level: Level
    time: Omittable[str] = None
    reason: Omittable[str] = None
    via: Omittable[str] = None  # `page`, if it was made in `cl ui`

    def __str__(self) -> str:
        where = ", on the page" if self.via == PAGE else ""
        who = "by policy" if self.level == "none" else f"by {self.by} ({self.level}{where})"
        return f"{who}: {self.reason}" if self.reason else who


class Waiver(NamedTuple):
    basis: str
    decision: Decision


class Finding(NamedTuple):
    code: str
    subject: str  # tells it from others with its code
    message: str
    fix: str
    blocking: bool = True
    place: str = ""
    basis: str = ""  # a waiver lapses when this changes; without one it cannot be waived
    waiver: Decision | None = None
    for_person: str = ""  # where only a person can settle it: the name that they would waive

    @property
    def id(self) -> str:
        return f"{self.code}:{self.subject}" if self.subject else self.code


class Waivers(NamedTuple):
    """The waivers that a person has given and not taken back, by the kind and the name of what they waive."""

    given: Mapping[tuple[str, str], Waiver]

    def of(self, kind: str, name: str, basis: str) -> Decision | None:
        waiver = self.given.get((kind, name))
        return waiver.decision if waiver and basis and waiver.basis in (basis, ANY_BASIS) else None

    def applied_to(self, findings: Iterable[Finding]) -> list[Finding]:
        pairs = ((finding, self.of("finding", finding.id, finding.basis)) for finding in findings)
        return [finding._replace(blocking=False, waiver=waiver) if waiver else finding for finding, waiver in pairs]


def basis_of_claim(claim: Claim, key: str | None) -> str:
    """`key` is the digest of its check's."""
    return records.digest(claim, key)
