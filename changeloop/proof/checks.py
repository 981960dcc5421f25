"""The verdict on each check of a subject, from the receipts under its key."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof import keys, reviewing, selectors
from changeloop.proof.bench import Bench, Job
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt, Status
from changeloop.proof.subject import Subject
from changeloop.store import records, work
from changeloop.store.records import Json

_PASSES_AFTER_FLAKING = 2


class CheckVerdict(NamedTuple):
    job: Job
    status: Status
    why: str  # it ran, or must run, or need not
    note: str = ""
    receipt: Receipt | None = None
    reused: bool = False
    waiver: Json | None = None
    is_due: bool = False
    also_on_base: bool = False
    red_on_base: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.job.name


def judge_checks(bench: Bench, subject: Subject) -> dict[str, CheckVerdict]:
    named = {*subject.tier_checks, *bench.only, *(claim.check for claim in subject.contract.claims)}
    required = [
        name
        for name, check in subject.config.checks.items()
        if (check.when != "named" or name in named) and (subject.own or check.uses not in kinds.NEEDS_A_CONTRACT)
    ]
    last_runs = work.recall(bench.project, subject.change, "runs")
    verdicts = {name: _judge(bench, subject, name, last_runs.get(name)) for name in required}
    for name, verdict in list(verdicts.items()):
        check = verdict.job.check
        if check.uses == "review":  # it waits for the whole proof, so `reviewing` calls for it
            continue
        needs = dict.fromkeys([*check.needs, kinds.driven_check(check)])
        needed = [verdicts[need] for need in needs if need in verdicts and bench.selects(need)]
        ahead = [need.name for need in needed if need.is_due or need.status not in ("pass", "waived", "deferred")]
        if verdict.is_due and not ahead:
            bench.want(verdict.job, verdict.why)
        elif verdict.is_due and not verdict.receipt:
            verdicts[name] = verdict._replace(note=f"it waits for {listing(ahead)}")
        if verdict.status == "fail" and not verdict.is_due and not (kinds.reads_change(check) or check.new_only):
            verdicts[name] = _with_base(bench, subject, verdict)
    return verdicts


def remember_runs(bench: Bench, subject: Subject, verdicts: Sequence[CheckVerdict]) -> None:
    """Note what each check last saw, to say next time what changed."""
    last = work.recall(bench.project, subject.change, "runs")
    now = last | {v.name: {"tree": v.job.tree, "parts": v.job.key.parts} for v in verdicts if v.receipt}
    if now != last:
        work.note(bench.project, subject.change, "runs", now)


def findings_of(bench: Bench, subject: Subject, verdict: CheckVerdict) -> Iterator[Finding]:
    history = bench.history(verdict.job)
    if _flaked_at(history) is not None:
        yield _flaky(subject, verdict, history)
    if verdict.receipt and verdict.status == "pass" and verdict.receipt.failures:
        message = f"{verdict.name} passes with known failures: {listing(test.id for test in verdict.receipt.failures)}."
        yield Finding("known-failure", verdict.name, message, "Mend them, then drop them from `known_failures`.", False)


def _judge(bench: Bench, subject: Subject, name: str, last_run: Json | None) -> CheckVerdict:
    job = bench.job(subject, name, subject.tree)
    history = [] if job.key.fault else bench.history(job)
    receipt = history[-1] if history else None
    ran = bench.ran.get(job.key.digest)
    if waiver := subject.waivers.of("check", name, job.key.digest):
        claimed = any(claim.check == name and claim.tests for claim in subject.contract.claims)
        is_due = claimed and not receipt and not job.key.fault
        return CheckVerdict(job, "waived", "a person waived it", receipt=receipt, waiver=waiver, is_due=is_due)
    if job.key.fault:
        return CheckVerdict(job, "error", "it cannot run", job.key.fault)
    if not receipt:
        if job.check.when == "land" and not subject.at_land and name not in bench.only:
            return CheckVerdict(job, "deferred", "it runs at Land")
        return CheckVerdict(
            job, "stale" if last_run else "missing", _why_due(bench, subject, job, last_run), is_due=True
        )
    if job.check.uses == "review" and (refusal := reviewing.refusal_in(history)):
        why = ran.why if ran else "its verdict stands until the change is edited"
        return CheckVerdict(job, refusal.status, why, refusal.note, refusal, reused=not ran)
    if receipt.status == "pass" and (owed := _passes_owed(history)):
        why = f"it is flaky, and needs {owed} more {'pass' if owed == 1 else 'passes'}"
        return CheckVerdict(job, "stale", why, receipt=receipt, is_due=True)
    is_due = bench.is_untried(job) and (bench.rerun or receipt.status != "pass")
    why = "nothing it reads has changed" if receipt.status == "pass" else "it did not pass last time"
    why = ran.why if ran else "--rerun asks for it" if is_due and bench.rerun else why
    return CheckVerdict(job, receipt.status, why, receipt.note, receipt, reused=not ran, is_due=is_due)


def _why_due(bench: Bench, subject: Subject, job: Job, last_run: Json | None) -> str:
    if last_run:
        cause = keys.why_different(bench.project, subject.config, job.name, last_run, subject.tree, job.key)
        return cause or "its receipt is gone"
    base = {"tree": subject.base.tree, "parts": job.key.parts}
    return (
        keys.why_different(bench.project, subject.config, job.name, base, subject.tree, job.key) or "it has not run yet"
    )


def _with_base(bench: Bench, subject: Subject, verdict: CheckVerdict) -> CheckVerdict:
    """Learn whether the failure is the change's own, so that nobody chases one that is not."""
    job = bench.job(subject, verdict.name, subject.base.tree, "on the base")
    base = None if job.key.fault else bench.look(job, "to see whether it fails there too")
    if not base or not verdict.receipt or base.status != "fail":
        return verdict
    ours = {test.id for test in verdict.receipt.failures}
    shared = frozenset(ours.intersection(test.id for test in base.failures))
    return verdict._replace(also_on_base=shared == ours and bool(ours or not base.failures), red_on_base=shared)


def _flaked_at(history: Sequence[Receipt]) -> int | None:
    """The position of the last run that showed the key to be flaky."""
    statuses = [receipt.status for receipt in history]
    if "pass" not in statuses or "fail" not in statuses:
        return None
    return max(statuses.index("pass"), len(statuses) - 1 - statuses[::-1].index("fail"))


def _passes_owed(history: Sequence[Receipt]) -> int:
    flaked_at = _flaked_at(history)
    if flaked_at is None:
        return 0
    latest = history[flaked_at + 1 :][-_PASSES_AFTER_FLAKING:]
    return _PASSES_AFTER_FLAKING - next(
        (n for n, run in enumerate(reversed(latest)) if run.status != "pass"), len(latest)
    )


def _flaky(subject: Subject, verdict: CheckVerdict, history: Sequence[Receipt]) -> Finding:
    outcomes = defaultdict(set)
    for receipt in history:
        for test in receipt.tests:
            outcomes[test.id].add(test.outcome)
    flaky = {test.id: test for run in history for test in run.tests if {"pass", "fail"} <= outcomes[test.id]}
    claims = [claim for claim in subject.contract.claims if claim.check == verdict.name]
    named = [claim.id for claim in claims if selectors.matching_any(claim.tests, list(flaky.values()))]
    message = f"{verdict.name} has both passed and failed on the same inputs" + (
        f": {listing(flaky)}." if flaky else "."
    )
    message += f" The claim {listing(named)} rests on that." if named else ""
    fix = "Make it deterministic, or declare what else it depends on in `inputs`, `env` or `tools`."
    return Finding("flaky", verdict.name, message, fix, bool(named), basis=records.digest(verdict.job.key.digest))
