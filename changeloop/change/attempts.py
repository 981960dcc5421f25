"""Noticing that proof after proof ends in the same failure."""

from changeloop.proof.bench import Bench
from changeloop.proof.findings import Finding
from changeloop.proof.verdict import FAILING, Proof
from changeloop.store import records, work
from changeloop.store.project import Project

NEW_APPROACH_AT = 3
PERSON_AT = 5


def count(bench: Bench, change_id: str, proof: Proof) -> int:
    """How many proofs in a row have ended in the failure that stands now."""
    last = work.recall(bench.project, change_id, "attempts")
    repeats: int = last["count"] if last and last["failure"] == _failure(bench, proof) else 0
    return repeats


def note(bench: Bench, change_id: str, proof: Proof) -> None:
    if failure := _failure(bench, proof):
        work.note(
            bench.project, change_id, "attempts", {"failure": failure, "count": count(bench, change_id, proof) + 1}
        )
    else:
        start_over(bench.project, change_id)


def start_over(project: Project, change_id: str) -> None:
    (work.folder(project, change_id) / "attempts.json").unlink(missing_ok=True)


def finding(repeats: int) -> list[Finding]:
    fix = "Stop repeating it. Read the whole log, question your diagnosis, and try another approach."
    found = Finding("no-progress", "", f"The last {repeats} proofs ended in the same failure.", fix, blocking=False)
    return [found] if repeats >= NEW_APPROACH_AT else []


def _failure(bench: Bench, proof: Proof) -> str:
    parts: list[object] = [finding.id for finding in proof.findings if finding.blocking and finding.basis]
    parts += ((verdict.claim.id, verdict.status) for verdict in proof.claims if verdict.status in FAILING)
    for check in proof.checks:
        if check.status in FAILING:
            tests = sorted(test.id for test in check.receipt.failures) if check.receipt else []
            # Without tests to go by, a log of another length is taken for another failure.
            log = bench.receipts(check.job.config).log_of(check.receipt) if check.receipt and not tests else None
            parts.append(
                (check.name, check.status, tests, log.read_bytes().count(b"\n") if log and log.exists() else 0)
            )
    return records.digest(parts) if parts else ""
