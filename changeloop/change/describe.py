"""From an evaluation, or from a change's record alone, to the status that commands answer with."""

from collections.abc import Callable

from changeloop.change import questions, runs, steps
from changeloop.change.answers import ChangeStatus, CheckResult, ClaimResult, Failure, FindingResult, RiskReason, State
from changeloop.change.evaluation import Evaluation
from changeloop.change.record import Change, Delivery
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import WORKTREE
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.verdict import FAILING
from changeloop.store.files import tail_of

STILL_PASSES = "Every test that passed still passes"

_MOST_FAILURES = 20


def describe(scheduler: Scheduler, evaluation: Evaluation) -> ChangeStatus:
    position, proof = evaluation.position, evaluation.proof
    sandbox = str(position.sandbox.path)
    status = ChangeStatus(
        change=evaluation.id,
        state=evaluation.state,
        target=position.change.target,
        sandbox=sandbox,
        why=position.contract.why or position.change.why,
        risk=evaluation.risk.tier,
        risk_reasons=[RiskReason(reason.rule, reason.path) for reason in evaluation.risk.reasons],
        parent=evaluation.awaited or None,
        repositories={repo.member.name: str(repo.member.sandbox.path) for repo in position.repos[1:]} or None,
        base=position.base.id,
        snapshot=position.tree,
        problems=evaluation.problems,
        checks=[check_result(scheduler, check, sandbox) for check in proof.checks],
        claims=[_claim_result(evaluation, claim) for claim in proof.claims],
        findings=[finding_result(found) for found in sorted(proof.findings, key=lambda found: not found.blocking)],
        approval=evaluation.approval if evaluation.risk.tier == "high" else None,
        acceptance=evaluation.acceptance if proof.passes else None,
        questions=questions.of(evaluation.decisions) or None,
        attempts=runs.as_they_stand(scheduler.project, evaluation.id) or None,
        running=runs.running(scheduler.project, evaluation.id),
        next=steps.next_step(evaluation),
    )
    delivery = position.change.delivery
    if delivery and delivery.pushed == position.identity and status.state == "accepted":
        return status if evaluation.subject.at_land else delivered(status, delivery)
    return status


def redacted(status: ChangeStatus, redact: Callable[[str], str]) -> ChangeStatus:
    """For a status that is stored or sent. The contract's words have not been through the redactor."""
    claims = [claim._replace(says=redact(claim.says)) for claim in status.claims]
    findings = [finding._replace(message=redact(finding.message)) for finding in status.findings]
    return status._replace(why=redact(status.why), claims=claims, findings=findings)


def delivered(status: ChangeStatus, delivery: Delivery) -> ChangeStatus:
    step = steps.await_merge(status.change, delivery)
    return status._replace(state="delivered", delivery=delivery.summary(), next=step)


def unjudged(change: Change, state: State) -> ChangeStatus:
    return ChangeStatus(change.id, state, change.target, change.place, change.why)


def being_landed(change: Change) -> ChangeStatus:
    return unjudged(change, "landing")._replace(next=steps.FINISH_LANDING)


def closed(change: Change) -> ChangeStatus:
    if change.ending and change.ending.answer:
        evidence = change.ending.answer._asdict()
        return ChangeStatus(change.id, "archived", change.target, commit=change.ending.commit, **evidence)
    return ChangeStatus(change.id, "abandoned", change.target, why=change.why)


def finding_result(found: Finding) -> FindingResult:
    place = found.place or None
    return FindingResult(found.id, found.code, found.blocking, found.message, found.fix, place, found.waiver)


def check_result(scheduler: Scheduler, check: CheckVerdict, sandbox: str) -> CheckResult:
    receipt = check.receipt
    result = CheckResult(check.name, check.status, check.reused, check.why, check.job.key.digest)
    result = result._replace(waiver=check.waiver, note=check.note or None)
    if receipt:
        result = result._replace(receipt=receipt.id, seconds=receipt.seconds, counts=receipt.counts)
    if check.status not in FAILING:
        return result
    result = result._replace(fix=check.job.check.fix, also_on_base=check.also_on_base)
    if not receipt:
        return result
    failures = []
    for test in receipt.failures[:_MOST_FAILURES]:
        message = test.message.replace(WORKTREE, sandbox)
        failures.append(Failure(test.id, test.file or None, test.line, message, test.id in check.red_on_base))
    log = scheduler.receipts(check.job.config).log_of(receipt)
    tail = tail_of(log).replace(WORKTREE, sandbox)
    return result._replace(failures=failures, remarks=receipt.remarks[:_MOST_FAILURES], log=str(log), log_tail=tail)


def _claim_result(evaluation: Evaluation, verdict: ClaimVerdict) -> ClaimResult:
    claim = verdict.claim
    return ClaimResult(
        id=claim.id,
        status=verdict.status,
        says=claim.says or claim.scenario or STILL_PASSES,
        scenarios=list(evaluation.position.contract.scenarios_of(claim)),
        check=claim.check,
        tests=list(dict.fromkeys(test._replace(name=test.function).id for test in verdict.tests)),
        kind=claim.kind,
        on_base=verdict.on_base.colour if verdict.on_base else None,
        weaker=verdict.weaker or None,
        note=verdict.note or None,
        waiver=verdict.waiver,
    )
