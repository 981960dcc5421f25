"""The proof of one subject: its checks, its claims, and whether their green is real."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof import audit, checks, notices, reviewing
from changeloop.proof.bench import Bench
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict, judge_claim
from changeloop.proof.comparisons import old_tests, without_change
from changeloop.proof.comparisons.swaps import Swaps
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result
from changeloop.proof.subject import Subject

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
    def holds(self) -> bool:
        return self.is_complete and not self.fails

    @property
    def _statuses(self) -> list[str]:
        return [*(check.status for check in self.checks), *(claim.status for claim in self.claims)]


NOTHING = Proof([], [], [], [], awaits_comparison=True)


def judge(bench: Bench, subject: Subject) -> Proof:
    """Judge from the receipts that there are, and tell the bench which runs are lacking."""
    swaps = Swaps(bench.project, subject)
    verdicts = checks.judge_checks(bench, subject)
    claims = [judge_claim(subject, claim, verdicts) for claim in subject.contract.claims]
    findings = [finding for verdict in verdicts.values() for finding in checks.findings_of(bench, subject, verdict)]
    findings += (finding for verdict in verdicts.values() for finding in audit.findings_of(bench, verdict))
    declared: list[Result] = []
    pending = False
    for check in verdicts.values():
        if not _is_comparable(check):
            continue
        claims = _with_base(bench, subject, swaps, check.name, claims)
        own = [verdict for verdict in claims if _names_passing_tests(verdict, check.name)]
        if any(not verdict.on_base for verdict in own):
            pending = True
        red = [test for v in own if v.on_base and v.claim.kind == "new" for test in v.on_base.tests]
        old = old_tests.compare(bench, subject, swaps, check, red)
        pending |= old.is_pending
        findings += (finding for verdict in own for finding in without_change.findings_of(subject, verdict))
        if all(verdict.on_base for verdict in own):  # until then, nobody knows which edits the claims declare
            findings += old.findings
            declared += old.declared
    findings += _uncompared(swaps, verdicts)
    findings += _rejected_receipts(bench, subject)
    findings += (found for check in verdicts.values() for found in notices.findings_of(bench.project, subject, check))
    return reviewing.call_for_reviews(
        bench, subject, Proof(list(verdicts.values()), claims, findings, declared, pending)
    )


def _is_comparable(check: CheckVerdict) -> bool:
    has_results = bool(check.receipt and check.receipt.tests)
    return kinds.reports_tests(check.job.check) and check.status in ("pass", "waived") and has_results


def _names_passing_tests(verdict: ClaimVerdict, check: str) -> bool:
    return verdict.claim.check == check and verdict.status == "pass" and bool(verdict.tests)


def _with_base(
    bench: Bench, subject: Subject, swaps: Swaps, check: str, claims: list[ClaimVerdict]
) -> list[ClaimVerdict]:
    files = {test.file for verdict in claims if _names_passing_tests(verdict, check) for test in verdict.tests}

    def tried(verdict: ClaimVerdict) -> ClaimVerdict:
        known = subject.on_own_base.get(verdict.claim.id)
        return verdict._replace(on_base=known or without_change.try_on_base(bench, subject, swaps, verdict, files))

    return [tried(verdict) if _names_passing_tests(verdict, check) else verdict for verdict in claims]


def _uncompared(swaps: Swaps, verdicts: Mapping[str, CheckVerdict]) -> Iterator[Finding]:
    if not any(kinds.reports_tests(verdict.job.check) for verdict in verdicts.values()) and swaps.edited_tests:
        message = (
            f"{listing(swaps.edited_tests)} was edited, and no check reports its tests, so a lost one would go unseen."
        )
        fix = "Read those edits before you accept, and give the test check a `report`."
        yield Finding("tests-uncompared", "", message, fix, False, swaps.edited_tests[0])


def _rejected_receipts(bench: Bench, subject: Subject) -> Iterator[Finding]:
    for path, cause in bench.receipts(subject.config).rejected.items():
        message = f"A receipt was ignored. {cause}"
        yield Finding("receipt-ignored", path.stem, message, "`cl receipts gc` removes it.", False, str(path))
