"""`proof.json`, which a Land writes into the change's archive."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from changeloop.change.answers import ChangeStatus, Evidence
from changeloop.contract.contract import Scenario
from changeloop.errors import Invalid
from changeloop.store import records
from changeloop.store.codec import Inline, Mismatch, Omittable, from_json
from changeloop.store.records import Json


class SpecMoves(NamedTuple):
    dropped: Sequence[Scenario]
    renamed: Sequence[tuple[Scenario, Scenario]]


class ProofFile(NamedTuple):
    version: int
    change: str
    target: str
    landed: str
    order: int  # among the archive's changes
    evidence: Inline[Evidence]
    specs: SpecMoves
    base: str = ""
    onto: str = ""
    snapshot: str = ""
    tree: str = ""  # that was proven: the last of its batch
    batch: Sequence[str] = ()
    remainder: str | None = None  # rebuilds the snapshot from the landed commit
    signature: Json | None = None
    linked: Mapping[str, str | None] = {}
    ledger: str = ""
    below: Omittable[str] = None  # of a stacked change: a patch that adds its parents' work to `base`

    def status(self) -> ChangeStatus:
        return ChangeStatus(self.change, "archived", self.target, landed=self.landed, **self.evidence._asdict())


def parse(content: bytes, path: str) -> ProofFile:
    try:
        return from_json(ProofFile, records.parse(content, path))
    except Mismatch as error:
        message = f"{path} is not as cl writes it: {error}."
        raise Invalid("invalid-proof", message, "Restore the file from the commit that landed the change.") from error
