"""Judging one subject: its checks, its claims, and whether their green is real."""

from collections.abc import Iterator, Mapping

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof import audit, checks, new_packages, notices, outdated_setup, reviewing, special_cases, unchecked
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict, judge_claim
from changeloop.proof.comparisons import claims_on_base, idle_tests, old_tests
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.proof.verdict import Proof


def judge(scheduler: Scheduler, subject: Subject) -> Proof:
    """Judge from the receipts that there are, and tell the scheduler which runs are lacking."""
    mixed = MixedTrees(scheduler.project, subject)
    verdicts = checks.judge_checks(scheduler, subject)
    claims = [judge_claim(scheduler, subject, claim, verdicts) for claim in subject.contract.claims]
    findings = list(unchecked.findings_of(scheduler.project, subject, list(verdicts.values())))
    findings += outdated_setup.findings_of(scheduler.project, subject)
    findings += new_packages.findings_of(scheduler.project, subject, list(verdicts.values()))
    findings += (found for check in verdicts.values() for found in checks.findings_of(scheduler, subject, check))
    findings += (found for check in verdicts.values() for found in audit.findings_of(scheduler, check))
    declared: list[Result] = []
    pending = False
    for check in filter(_is_comparable, verdicts.values()):
        claims = _with_base(scheduler, subject, mixed, check.name, claims)
        own = [verdict for verdict in claims if _names_passing_tests(verdict, check.name)]
        all_tried = all(verdict.on_base for verdict in own)
        red = [test for v in own if v.on_base and v.claim.kind == "new" for test in v.on_base.tests]
        old = old_tests.compare(scheduler, subject, mixed, check, red)
        pending |= old.is_pending or not all_tried
        findings += (finding for verdict in own for finding in claims_on_base.findings_of(subject, verdict))
        if all_tried:  # until then, nobody knows which edits the claims declare
            findings += old.findings
            declared += old.declared
    findings += special_cases.findings_of(scheduler.project, subject)
    findings += idle_tests.findings_of(subject, mixed, list(verdicts.values()))
    findings += _uncompared(mixed, verdicts)
    findings += _rejected_receipts(scheduler, subject)
    for check in verdicts.values():
        findings += notices.findings_of(scheduler.project, subject, check)
    proof = Proof(list(verdicts.values()), claims, findings, declared, pending)
    return reviewing.call_for_reviews(scheduler, subject, proof)


def _is_comparable(check: CheckVerdict) -> bool:
    has_results = bool(check.receipt and check.receipt.tests)
    return kinds.reports_tests(check.job.check) and check.status in ("pass", "waived") and has_results


def _names_passing_tests(verdict: ClaimVerdict, check: str) -> bool:
    return verdict.claim.check == check and verdict.status == "pass" and bool(verdict.tests)


def _with_base(
    scheduler: Scheduler, subject: Subject, mixed: MixedTrees, check: str, claims: list[ClaimVerdict]
) -> list[ClaimVerdict]:
    files = {test.file for verdict in claims if _names_passing_tests(verdict, check) for test in verdict.tests}

    def tried(verdict: ClaimVerdict) -> ClaimVerdict:
        known = subject.on_own_base.get(verdict.claim.id)
        verdict = verdict._replace(
            on_base=known or claims_on_base.try_on_base(scheduler, subject, mixed, verdict, files)
        )
        return verdict._replace(note=claims_on_base.note_on(verdict))

    return [tried(verdict) if _names_passing_tests(verdict, check) else verdict for verdict in claims]


def _uncompared(mixed: MixedTrees, verdicts: Mapping[str, CheckVerdict]) -> Iterator[Finding]:
    if not any(kinds.reports_tests(verdict.job.check) for verdict in verdicts.values()) and mixed.edited_tests:
        edited = listing(mixed.edited_tests)
        message = f"{edited} was edited, and no check reports its tests, so a lost one would go unseen."
        fix = "Read those edits before you accept, and give the test check a `report`."
        yield Finding("tests-uncompared", "", message, fix, False, mixed.edited_tests[0])


def _rejected_receipts(scheduler: Scheduler, subject: Subject) -> Iterator[Finding]:
    for path, cause in scheduler.receipts(subject.config).rejected.items():
        message = f"A receipt was ignored. {cause}"
        yield Finding("receipt-ignored", path.stem, message, "`cl receipts gc` removes it.", False, str(path))
