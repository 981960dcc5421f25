"""Things that cl noticed, and the waivers by which a person lets one go."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from changeloop.store.records import Json


class Finding(NamedTuple):
    code: str
    subject: str  # tells it from others with its code
    message: str
    fix: str
    blocking: bool = True
    place: str = ""
    basis: str = ""  # a waiver lapses when this changes; without one it cannot be waived
    waiver: Json | None = None
    for_person: str = ""  # where only a person can settle it: the name that they would waive

    @property
    def id(self) -> str:
        return f"{self.code}:{self.subject}" if self.subject else self.code


class Waivers:
    """The waivers that a person has given and not taken back."""

    def __init__(self, given: Mapping[tuple[str, str], Json]) -> None:
        self._given = given

    def of(self, kind: str, name: str, basis: str) -> Json | None:
        waiver = self._given.get((kind, name))
        return waiver if waiver and basis and waiver["basis"] == basis else None

    def applied_to(self, findings: Iterable[Finding]) -> list[Finding]:
        pairs = ((finding, self.of("finding", finding.id, finding.basis)) for finding in findings)
        return [finding._replace(blocking=False, waiver=waiver) if waiver else finding for finding, waiver in pairs]
