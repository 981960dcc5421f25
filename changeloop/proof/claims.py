"""The verdict on each claim, test by test."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from changeloop.contract.kinds import HUMAN
from changeloop.errors import listing
from changeloop.proof import selectors
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.receipts import Receipt, Status
from changeloop.proof.results import Result
from changeloop.proof.subject import OnBase, Subject
from changeloop.store import records
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Claim


class ClaimVerdict(NamedTuple):
    claim: "Claim"
    basis: str  # of a waiver
    status: Status
    note: str = ""
    tests: Sequence[Result] = ()
    waiver: Json | None = None
    on_base: OnBase | None = None

    @property
    def weaker(self) -> str:
        """Why the evidence is less than a named test seen with and without the change."""
        if self.claim.check != HUMAN and not self.claim.tests:
            return f"it names no test, and rests on the status of {self.claim.check}"
        return self.on_base.note if self.on_base and self.on_base.colour == "absent" else ""


def judge_claim(subject: Subject, claim: "Claim", checks: Mapping[str, CheckVerdict]) -> ClaimVerdict:
    check = checks.get(claim.check)
    basis = records.digest(claim, check and check.job.key.digest)
    if waiver := subject.waivers.of("claim", claim.id, basis):
        return ClaimVerdict(claim, basis, "waived", waiver=waiver)
    if claim.check == HUMAN:
        status: Status = "pass" if subject.judged_by_person else "deferred"
        return ClaimVerdict(
            claim, basis, status, "" if subject.judged_by_person else "a person judges it at `cl accept`"
        )
    if not check:
        return ClaimVerdict(claim, basis, "error", f"there is no check `{claim.check}`")
    if not claim.tests or check.status in ("stale", "missing", "deferred", "error"):
        return ClaimVerdict(claim, basis, check.status, waiver=check.waiver)
    if not check.receipt:
        return ClaimVerdict(claim, basis, "error" if check.job.key.fault else "missing", check.job.key.fault)
    tests = selectors.matching_any(claim.tests, check.receipt.tests)
    return ClaimVerdict(claim, basis, *_status(claim, check.receipt, tests), tests)


def _status(claim: "Claim", receipt: Receipt, tests: Sequence[Result]) -> tuple[Status, str]:
    if failed := [test.id for test in tests if test.outcome == "fail"]:
        return "fail", f"{listing(failed)} failed"
    for selector in claim.tests:
        if not selectors.matching(selector, tests):
            return "inconclusive", _why_unmatched(selector, receipt)
    if skipped := [test.id for test in tests if test.outcome == "skip"]:
        return "inconclusive", f"{listing(skipped)} did not run: skipped"
    if receipt.status != "pass" and not receipt.failures:
        return "inconclusive", receipt.note
    return "pass", ""


def _why_unmatched(selector: str, receipt: Receipt) -> str:
    missed = f"`{selector}` matches no test that {receipt.check} ran"
    if unloaded := [test.file or test.name for test in receipt.tests if test.outcome == "unloaded"]:
        return f"{missed}: {listing(unloaded)} did not load"
    near = selectors.near(selector, receipt.tests)
    return f"{missed}. Did you mean {' or '.join(near)}?" if near else missed
