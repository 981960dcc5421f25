"""The verdict on each claim, test by test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from changeloop.contract.kinds import HUMAN
from changeloop.contract.schema import Claim
from changeloop.errors import listing
from changeloop.proof import quarantine, selectors
from changeloop.proof.base_job import job_on_base
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Decision, basis_of_claim
from changeloop.proof.receipts import Receipt, Status
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import OnBase, Subject


class ClaimVerdict(NamedTuple):
    claim: Claim
    basis: str  # of a waiver
    status: Status
    note: str = ""
    tests: Sequence[Result] = ()
    waiver: Decision | None = None
    on_base: OnBase | None = None

    @property
    def weaker(self) -> str:
        """Why the evidence is less than a named test seen with and without the change."""
        if self.claim.check != HUMAN and not self.claim.tests and not self.claim.is_of_every_test:
            return f"it names no test, and rests on the status of {self.claim.check}"
        return self.on_base.note if self.on_base and self.on_base.colour == "absent" else ""


def judge_claim(
    scheduler: Scheduler, subject: Subject, claim: Claim, checks: Mapping[str, CheckVerdict]
) -> ClaimVerdict:
    check = checks.get(claim.check)
    basis = basis_of_claim(claim, check.job.key.digest if check else None)
    if waiver := subject.waivers.of("claim", claim.id, basis):
        return ClaimVerdict(claim, basis, "waived", waiver=waiver)
    if claim.check == HUMAN and subject.judged_by_person:
        return ClaimVerdict(claim, basis, "pass")
    if claim.check == HUMAN:
        return ClaimVerdict(claim, basis, "deferred", "a person judges it at `cl accept`")
    if not check:
        return ClaimVerdict(claim, basis, "error", f"there is no check `{claim.check}`")
    if claim.is_of_every_test and check.status == "pass":  # the comparison with the base blocks on any loss
        return ClaimVerdict(claim, basis, "pass", f"every test of {check.name} is compared with the base")
    if not claim.tests or check.status in ("stale", "missing", "deferred", "error"):
        return ClaimVerdict(claim, basis, check.status, waiver=check.waiver)
    if not check.receipt:
        return ClaimVerdict(claim, basis, "error" if check.job.key.fault else "missing", check.job.key.fault)
    tests = selectors.matching_any(claim.tests, check.receipt.tests)
    if shaky := listing(test.id for test in quarantine.among(check.job.check, tests)):
        return ClaimVerdict(
            claim, basis, "inconclusive", f"{shaky} is in quarantine, so no claim can rest on it", tests
        )
    tests = _without_old_skips(scheduler, subject, claim, tests) if check.status == "pass" else tests
    status, note = _status(claim, check.receipt, tests)
    if check.is_partial and status != "fail" and all(test.outcome != "unloaded" for test in check.receipt.tests):
        return ClaimVerdict(claim, basis, "missing", "it waits for the whole suite")
    return ClaimVerdict(claim, basis, status, note, tests)


def _without_old_skips(scheduler: Scheduler, subject: Subject, claim: Claim, tests: list[Result]) -> list[Result]:
    """A test that was skipped on the base does not count where it is named together with others, as by its file."""
    skipped = {test for test in tests if test.outcome == "skip"}
    if not skipped or any(map(skipped.issuperset, selectors.matching_each(claim.tests, tests).values())):
        return tests
    base = scheduler.look(job_on_base(scheduler, subject, claim.check), "to see what was skipped before")
    before = {test.id for test in base.tests if test.outcome == "skip"} if base else set()
    return [test for test in tests if test not in skipped or test.id not in before]


def _status(claim: Claim, receipt: Receipt, tests: Sequence[Result]) -> tuple[Status, str]:
    if failed := [test.id for test in tests if test.outcome == "fail"]:
        return "fail", f"{listing(failed)} failed"
    for selector, matched in selectors.matching_each(claim.tests, tests).items():
        if not matched:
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
