"""When a review may run, and when it may not run again: a model judges only what measuring has left."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from changeloop.errors import listing
from changeloop.proof.bench import Bench
from changeloop.proof.receipts import Receipt
from changeloop.proof.subject import Subject
from changeloop.store import ledger

if TYPE_CHECKING:
    from changeloop.proof.checks import CheckVerdict
    from changeloop.proof.verdict import Proof

DISAGREEMENT = "reviewers-disagree"

_SETTLED = ("pass", "waived", "deferred")


def refusal_in(history: Sequence[Receipt]) -> Receipt | None:
    """A refusal stands until the change changes. Otherwise asking often enough would get any change through."""
    return next((receipt for receipt in history if receipt.status == "fail" or is_split(receipt)), None)


def is_split(receipt: Receipt) -> bool:
    return any(remark.rule == DISAGREEMENT for remark in receipt.remarks)


def call_for_reviews(bench: Bench, subject: Subject, proof: "Proof") -> "Proof":
    def called(check: "CheckVerdict") -> "CheckVerdict":
        if not check.is_due or check.job.check.uses != "review" or not check.job.about:
            return check
        if ahead := list(_ahead(subject, proof, check)):
            return check if check.receipt else check._replace(note=f"it waits for {listing(ahead)}")
        if not check.receipt and _was_refused(bench, check):
            note = "a reviewer refused this very change, as the ledger records, though the receipt is gone"
            return check._replace(
                status="fail", why="its verdict stands until the change is edited", note=note, is_due=False
            )
        about = check.job.about._replace(evidence=list(_evidence(proof)))
        bench.want(check.job._replace(about=about), check.why)
        return check

    return proof._replace(checks=[called(check) for check in proof.checks])


def _was_refused(bench: Bench, review: "CheckVerdict") -> bool:
    refusal = ("run", review.job.key.digest, "fail")
    return any((e["event"], e.get("key"), e.get("status")) == refusal for e in ledger.entries(bench.project))


def _ahead(subject: Subject, proof: "Proof", review: "CheckVerdict") -> Iterator[str]:
    later = _reviews_and_what_needs_them(subject).difference(review.job.check.needs)
    unsettled = [c.name for c in proof.checks if c.name not in later and (c.is_due or c.status not in _SETTLED)]
    yield from unsettled
    if not unsettled:
        yield from (
            f"the claim {c.claim.id}" for c in proof.claims if c.claim.check not in later and c.status not in _SETTLED
        )
        yield from (finding.code for finding in subject.waivers.applied_to(proof.findings) if finding.blocking)
        yield from ["the comparison with the base"] if proof.awaits_comparison else []


def _reviews_and_what_needs_them(subject: Subject) -> set[str]:
    checks = subject.config.checks
    later = {name for name, check in checks.items() if check.uses == "review"}
    while more := {name for name, check in checks.items() if later.intersection(check.needs)} - later:
        later |= more
    return later


def _evidence(proof: "Proof") -> Iterator[str]:
    for check in proof.checks:
        if check.status in _SETTLED and check.job.check.uses != "review":
            passed = sum(test.outcome == "pass" for test in check.receipt.tests) if check.receipt else 0
            yield f"check {check.name}: {check.status}" + (f", tests passed: {passed}" if passed else "")
    for verdict in proof.claims:
        status = verdict.status if verdict.status in _SETTLED else "left to review"
        tests = f", by {listing((test.id for test in verdict.tests), 10)}" if verdict.tests else ""
        base = f", {verdict.on_base.colour} on the base" if verdict.on_base else ""
        yield f"claim {verdict.claim.id}: {status}{tests}{base}"
    yield from (f"finding {finding.code}: {finding.message}" for finding in proof.findings)
