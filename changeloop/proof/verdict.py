"""The proof of one subject, as it stands."""

from typing import NamedTuple

from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result

FAILING = ("fail", "error", "inconclusive")
UNRUN = ("stale", "missing")


class Proof(NamedTuple):
    checks: list[CheckVerdict]
    claims: list[ClaimVerdict]
    findings: list[Finding]
    declared_edits: list[Result]  # old tests that the change drops or changes, and says so
    awaits_comparison: bool

    @property
    def fails(self) -> bool:
        return any(status in FAILING for status in self._statuses) or any(finding.blocking for finding in self.findings)

    @property
    def is_complete(self) -> bool:
        return not self.awaits_comparison and not any(status in UNRUN for status in self._statuses)

    @property
    def passes(self) -> bool:
        return self.is_complete and not self.fails

    @property
    def _statuses(self) -> list[str]:
        return [*(check.status for check in self.checks), *(claim.status for claim in self.claims)]


NOTHING = Proof([], [], [], [], awaits_comparison=True)
