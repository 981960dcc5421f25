"""The verdict on each check of a subject, from the receipts under its key."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof import first_run, keys, quarantine, selectors
from changeloop.proof.base_job import job_on_base
from changeloop.proof.findings import Decision, Finding
from changeloop.proof.job import Job
from changeloop.proof.keys import KeyParts, LastRun
from changeloop.proof.receipts import Receipt, Status
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.store import records, work

_PASSES_AFTER_FLAKING = 2
_ONLY_THE_CLAIMS = "only the claims' test files have run. If they need the others, prove again without an edit."


class CheckVerdict(NamedTuple):
    job: Job
    status: Status
    why: str  # it ran, or must run, or need not
    note: str = ""
    receipt: Receipt | None = None
    reused: bool = False
    waiver: Decision | None = None
    is_due: bool = False
    also_on_base: bool = False
    red_on_base: frozenset[str] = frozenset()
    first: Job | None = None  # the run of the claims' files
    is_partial: bool = False  # the receipt is of that run, which has failed

    @property
    def name(self) -> str:
        return self.job.name


def judge_checks(scheduler: Scheduler, subject: Subject) -> dict[str, CheckVerdict]:
    named = {*subject.tier_checks, *scheduler.only, *(claim.check for claim in subject.contract.claims)}
    required = [name for name, check in subject.config.checks.items() if check.when != "named" or name in named]
    if not subject.own:
        required = [name for name in required if subject.config.checks[name].uses not in kinds.NEEDS_A_CONTRACT]
    noted = work.recall(scheduler.project, subject.change, "keys")
    last_runs = {name: LastRun(row[0], KeyParts(*row[1]), row[2]) for name in required if (row := noted.get(name))}
    verdicts = {name: _judge(scheduler, subject, name, last_runs.get(name)) for name in required}
    for name, verdict in list(verdicts.items()):
        check = verdict.job.check
        if check.uses == "review":  # it waits for the whole proof, so `reviewing` calls for it
            continue
        needs = dict.fromkeys([*check.needs, kinds.driven_check(check)])
        needed = [verdicts[need] for need in needs if need in verdicts and scheduler.selects(need)]
        ahead = [need.name for need in needed if need.is_due or need.status not in ("pass", "waived", "deferred")]
        verdict = verdicts[name] = verdict._replace(first=first_run.job_before(scheduler, subject, verdict.job))
        if verdict.is_due and not ahead:
            verdicts[name] = _call_for(scheduler, subject, verdict)
        elif verdict.is_due and not verdict.receipt:
            verdicts[name] = verdict._replace(note=f"it waits for {listing(ahead)}")
        is_of_the_change = kinds.reads_change(check) or check.new_only or kinds.takes_changed_files(check)
        if verdict.status == "fail" and not verdict.is_due and not is_of_the_change:
            verdicts[name] = _with_base(scheduler, subject, verdict)
    return verdicts


def remember_runs(scheduler: Scheduler, subject: Subject, verdicts: Sequence[CheckVerdict]) -> None:
    """Note what each check last saw, to say next time what changed."""
    last = work.recall(scheduler.project, subject.change, "keys")
    now = last | {v.name: [v.job.tree, list(v.job.key.parts), v.job.key.programs] for v in verdicts if v.receipt}
    if now != last:
        work.note(scheduler.project, subject.change, "keys", now)


def findings_of(scheduler: Scheduler, subject: Subject, verdict: CheckVerdict) -> Iterator[Finding]:
    histories = [scheduler.history(job) for job in (verdict.job, verdict.first) if job]
    if flaked := next((history for history in histories if _flaked_at(history) is not None), None):
        yield flaky(subject, verdict, _changeable(flaked), "has both passed and failed on the same inputs")
    elif retried := [test for history in histories for receipt in history for test in receipt.tests if test.retried]:
        yield flaky(subject, verdict, retried, "has tests that passed only when the runner tried them again")
    failures = verdict.receipt.failures if verdict.receipt else []
    yield from quarantine.findings_of(verdict.name, verdict.job.check, failures)
    if verdict.status == "pass" and (known := selectors.matching_any(verdict.job.check.known_failures, failures)):
        message = f"{verdict.name} passes with known failures: {listing(test.id for test in known)}."
        yield Finding("known-failure", verdict.name, message, "Fix them, then drop them from `known_failures`.", False)


def _call_for(scheduler: Scheduler, subject: Subject, verdict: CheckVerdict) -> CheckVerdict:
    """The claims' tests go first. Once they have failed twice the suite runs all the same: they may need the rest."""
    first = verdict.first
    if not first or verdict.receipt or verdict.waiver or scheduler.rerun or scheduler.only:
        scheduler.want(verdict.job, verdict.why)
        return verdict
    history = scheduler.history(first)
    failed = [receipt for receipt in history if first_run.has_failed(subject, verdict.job, receipt)]
    is_red, is_untried = bool(history) and history[-1] in failed, scheduler.is_untried(first)
    if is_untried and (is_red or not history):
        scheduler.want(first, first_run.WHY)
    elif not is_red or len(failed) > 1:
        scheduler.want(verdict.job, verdict.why)
    if not is_red:
        return verdict
    note = " ".join(filter(None, [_ONLY_THE_CLAIMS, history[-1].note]))
    partial = verdict._replace(status="fail", why=first_run.WHY, note=note, receipt=history[-1], is_partial=True)
    return partial._replace(reused=first.key.digest not in scheduler.ran)


def _judge(scheduler: Scheduler, subject: Subject, name: str, last_run: LastRun | None) -> CheckVerdict:
    job = scheduler.job(subject, name, subject.tree)
    history = [] if job.key.fault else scheduler.history(job)
    receipt = history[-1] if history else None
    ran = scheduler.ran.get(job.key.digest)
    if waiver := subject.waivers.of("check", name, job.key.digest):
        claimed = any(claim.check == name and claim.tests for claim in subject.contract.claims)
        is_due = claimed and not receipt and not job.key.fault
        return CheckVerdict(job, "waived", "a person waived it", receipt=receipt, waiver=waiver, is_due=is_due)
    if job.key.fault:
        return CheckVerdict(job, "error", "it cannot run", job.key.fault)
    if not receipt:
        if job.check.when == "land" and not subject.at_land and name not in scheduler.only:
            return CheckVerdict(job, "deferred", "it runs at Land")
        why = _why_due(scheduler, subject, job, last_run)
        return CheckVerdict(job, "stale" if last_run else "missing", why, is_due=True)
    # A review's refusal stands until the change changes. Otherwise asking often enough would get any change through.
    refusals = (each for each in history if each.status == "fail" or each.reviewers_disagree)
    if job.check.uses == "review" and (refusal := next(refusals, None)):
        why = ran.why if ran else "its verdict stands until the change is edited"
        return CheckVerdict(job, refusal.status, why, refusal.note, refusal, reused=not ran)
    if receipt.status == "pass" and (owed := _passes_owed(history)):
        why = f"it is flaky, and needs {owed} more {'pass' if owed == 1 else 'passes'}"
        return CheckVerdict(job, "stale", why, receipt=receipt, is_due=True)
    is_due = scheduler.is_untried(job) and (scheduler.rerun or receipt.status != "pass")
    why = "nothing it reads has changed" if receipt.status == "pass" else "it did not pass last time"
    if ran:
        why = ran.why
    elif is_due and scheduler.rerun:
        why = "--rerun asks for it"
    return CheckVerdict(job, receipt.status, why, receipt.note, receipt, reused=not ran, is_due=is_due)


def _why_due(scheduler: Scheduler, subject: Subject, job: Job, last_run: LastRun | None) -> str:
    earlier = last_run or LastRun(subject.base.tree, job.key.parts, job.key.programs)
    cause = keys.why_different(scheduler.project, subject.config, job.name, earlier, subject.tree, job.key)
    if last_run:
        return cause or "its receipt is gone"
    return cause or "it has no earlier run"


def _with_base(scheduler: Scheduler, subject: Subject, verdict: CheckVerdict) -> CheckVerdict:
    """Learn whether the failure is the change's own, so that nobody chases one that is not."""
    job = job_on_base(scheduler, subject, verdict.name)
    base = None if job.key.fault else scheduler.look(job, "to see whether it fails there too")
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
    passes_in_a_row = list(takewhile(lambda run: run.status == "pass", reversed(latest)))
    return _PASSES_AFTER_FLAKING - len(passes_in_a_row)


def _changeable(history: Sequence[Receipt]) -> list[Result]:
    """The tests that have both passed and failed."""
    passed = [{test.id for test in receipt.tests if test.outcome == "pass"} for receipt in history]
    failed = [{test.id for test in receipt.failures} for receipt in history]
    # Within one run, a pass and a failure under one id are two tests.
    both = set().union(*(ids - bad for ids, bad in zip(passed, failed, strict=True))) & set().union(*failed)
    return [test for receipt in history for test in receipt.tests if test.id in both]


def flaky(subject: Subject, verdict: CheckVerdict, tests: Sequence[Result], what: str) -> Finding:
    claims = [claim for claim in subject.contract.claims if claim.check == verdict.name]
    named = [claim.id for claim in claims if selectors.matching_any(claim.tests, tests)]
    ids = listing(dict.fromkeys(test.id for test in tests))
    message = f"{verdict.name} {what}: {ids}." if ids else f"{verdict.name} {what}."
    if named:
        message += f" The claim {listing(named)} rests on that."
    fix = "Make it deterministic, or declare what else it depends on in `env` or `tools`."
    return Finding("flaky", verdict.name, message, fix, bool(named), basis=records.digest(verdict.job.key.digest))
