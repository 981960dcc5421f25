"""Noticing that proof after proof ends in the same failure."""

from changeloop.proof.findings import Finding
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.verdict import FAILING, Proof
from changeloop.store import records, work
from changeloop.store.project import Project

NEW_APPROACH_AT = 3
PERSON_AT = 5


def count(scheduler: Scheduler, change_id: str, proof: Proof) -> int:
    """How many proofs in a row have ended in the failure that stands now."""
    last = work.recall(scheduler.project, change_id, "attempts")
    repeats: int = last["count"] if last and last["failure"] == _failure(scheduler, proof) else 0
    return repeats


def note(scheduler: Scheduler, change_id: str, proof: Proof) -> None:
    if failure := _failure(scheduler, proof):
        repeats = count(scheduler, change_id, proof) + 1
        work.note(scheduler.project, change_id, "attempts", {"failure": failure, "count": repeats})
    else:
        start_over(scheduler.project, change_id)


def start_over(project: Project, change_id: str) -> None:
    (work.folder(project, change_id) / "attempts.json").unlink(missing_ok=True)


def finding(repeats: int) -> list[Finding]:
    fix = "Stop repeating it. Read the whole log, question your diagnosis, and try another approach."
    found = Finding("no-progress", "", f"The last {repeats} proofs ended in the same failure.", fix, blocking=False)
    return [found] if repeats >= NEW_APPROACH_AT else []


def _failure(scheduler: Scheduler, proof: Proof) -> str:
    parts: list[object] = [finding.id for finding in proof.findings if finding.blocking and finding.basis]
    parts += ((verdict.claim.id, verdict.status) for verdict in proof.claims if verdict.status in FAILING)
    for check in proof.checks:
        if check.status in FAILING:
            tests = sorted(test.id for test in check.receipt.failures) if check.receipt else []
            # Without tests to go by, a log of another length is taken for another failure.
            log = scheduler.receipts(check.job.config).log_of(check.receipt) if check.receipt and not tests else None
            log_length = log.read_bytes().count(b"\n") if log and log.exists() else 0
            parts.append((check.name, check.status, tests, log_length))
    return records.digest(parts) if parts else ""
