"""`--audit-inputs`: a check that passes on its inputs must do the same with the whole tree in sight."""

from collections.abc import Iterator

from changeloop.contract import kinds
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.scheduler import Scheduler
from changeloop.store import records


def findings_of(scheduler: Scheduler, verdict: CheckVerdict) -> Iterator[Finding]:
    """Once an audit has failed, that stands for as long as the check's key does, or until another passes."""
    if verdict.status != "pass" or not verdict.receipt or not kinds.reads_tree(verdict.job.check):
        return
    key = verdict.job.key._replace(digest=records.digest("audit", verdict.job.key.digest))
    job = verdict.job._replace(key=key, purpose="on the whole tree", sees_everything=True)
    if scheduler.audit and scheduler.is_untried(job):
        scheduler.want(job, "--audit-inputs asks for it")
    audit = next(reversed(scheduler.history(job)), None)
    if audit and (audit.status != "pass" or audit.passes != verdict.receipt.passes):
        message = f"{job.name} passes over files that it is not given: on the whole tree, its result is another."
        fix = f"Add what it looks for to its `inputs`. `cl receipts show {audit.id}` has the log."
        yield Finding("undeclared-input", job.name, message, fix, basis=key.digest)
