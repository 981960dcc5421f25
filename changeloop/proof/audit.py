"""`--audit-inputs`: a check that passes must also pass with only the files in its key."""

import re
from collections.abc import Iterator

from changeloop.contract import kinds, patterns
from changeloop.errors import listing
from changeloop.proof import keys
from changeloop.proof.bench import Bench, Job
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt
from changeloop.store import records
from changeloop.store.files import tail_of

_GITS_OWN = (".gitignore", ".gitattributes", ".gitmodules")


def findings_of(bench: Bench, verdict: CheckVerdict) -> Iterator[Finding]:
    """Once an audit has failed, that stands for as long as the check's key does."""
    if verdict.status != "pass" or not verdict.receipt or not kinds.reads_tree(verdict.job.check):
        return
    key = verdict.job.key._replace(digest=records.digest("audit", verdict.job.key.digest))
    job = verdict.job._replace(key=key, purpose="with only its inputs")
    if bench.audit and bench.is_untried(job) and (undeclared := _undeclared(bench, job)):
        bench.want(job._replace(stripped=undeclared), "--audit-inputs asks for it")
    audit = next(reversed(bench.history(job)), None)
    if audit and (audit.status != "pass" or _passed(audit) < _passed(verdict.receipt)):
        words = set(re.findall(r"[\w./-]+", tail_of(bench.receipts(job.config).log_of(audit), 200)))
        suspects = [path for path in _undeclared(bench, job) if any(f"/{word}".endswith(f"/{path}") for word in words)]
        message = f"{job.name} reads more than it declares: it does not pass in full with only its inputs."
        message += f" Its log names {listing(suspects)}." if suspects else ""
        fix = f"Add what it reads to its `inputs`. `cl receipts show {audit.id}` has the log."
        yield Finding("undeclared-input", job.name, message, fix, basis=key.digest)


def _undeclared(bench: Bench, job: Job) -> list[str]:
    paths = list(patterns.files_of(bench.project, job.tree))
    declared = {*keys.watched_paths(job.config, job.check, paths), *patterns.select(_GITS_OWN, paths)}
    return [path for path in paths if path not in declared]


def _passed(receipt: Receipt) -> int:
    return sum(test.outcome == "pass" for test in receipt.tests)
