"""When a review may run, and when it may not run again: a model judges only what measuring has left."""

from collections.abc import Iterator

from changeloop.errors import listing
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.proof.verdict import Proof
from changeloop.store import ledger

_SETTLED = ("pass", "waived", "deferred")


def call_for_reviews(scheduler: Scheduler, subject: Subject, proof: Proof) -> Proof:
    def called(check: CheckVerdict) -> CheckVerdict:
        if not check.is_due or check.job.check.uses != "review" or not check.job.about:
            return check
        if ahead := _ahead(subject, proof, check):
            return check if check.receipt else check._replace(note=f"it waits for {listing(ahead)}")
        if not check.receipt and _was_refused(scheduler, check):
            note = "a reviewer refused this very change, as the ledger records, though the receipt is gone"
            why = "its verdict stands until the change is edited"
            return check._replace(status="fail", why=why, note=note, is_due=False)
        about = check.job.about._replace(evidence=list(_evidence(proof)))
        scheduler.want(check.job._replace(about=about), check.why)
        return check

    return proof._replace(checks=[called(check) for check in proof.checks])


def _was_refused(scheduler: Scheduler, review: CheckVerdict) -> bool:
    refusal = ("run", review.job.key.digest, "fail")
    return any((e["event"], e.get("key"), e.get("status")) == refusal for e in ledger.entries(scheduler.project))


def _ahead(subject: Subject, proof: Proof, review: CheckVerdict) -> list[str]:
    later = _reviews_and_what_needs_them(subject).difference(review.job.check.needs)
    checks = [check for check in proof.checks if check.name not in later]
    if unsettled := [check.name for check in checks if check.is_due or check.status not in _SETTLED]:
        return unsettled
    claims = [verdict.claim for verdict in proof.claims if verdict.status not in _SETTLED]
    ahead = [f"the claim {claim.id}" for claim in claims if claim.check not in later]
    ahead += (finding.code for finding in subject.waivers.applied_to(proof.findings) if finding.blocking)
    if proof.awaits_comparison:
        ahead.append("the comparison with the base")
    return ahead


def _reviews_and_what_needs_them(subject: Subject) -> set[str]:
    checks = subject.config.checks
    later = {name for name, check in checks.items() if check.uses == "review"}
    while more := {name for name, check in checks.items() if later.intersection(check.needs)} - later:
        later |= more
    return later


def _evidence(proof: Proof) -> Iterator[str]:
    for check in proof.checks:
        if check.status in _SETTLED and check.job.check.uses != "review":
            passed = check.receipt.passes if check.receipt else 0
            yield f"check {check.name}: {check.status}" + (f", tests passed: {passed}" if passed else "")
    for verdict in proof.claims:
        status = verdict.status if verdict.status in _SETTLED else "left to review"
        tests = f", by {listing((test.id for test in verdict.tests), 10)}" if verdict.tests else ""
        base = f", {verdict.on_base.colour} on the base" if verdict.on_base else ""
        yield f"claim {verdict.claim.id}: {status}{tests}{base}"
    yield from (f"finding {finding.code}: {finding.message}" for finding in proof.findings)
