"""`cl prove`: run what is stale, and judge the change."""

from collections.abc import Collection

from changeloop.change import attempts, budget, describe, gate, notify, proofs_under_way, questions, registry, runs
from changeloop.change.answers import ChangeStatus
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.position import Position, position_of
from changeloop.errors import Error, Invalid, Refusal, did_you_mean, listing
from changeloop.proof import checks
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox import setup
from changeloop.store import ledger
from changeloop.store.journal import being_landed, cut_short
from changeloop.store.project import Project


def prove(project: Project, change_id: str | None, scheduler: Scheduler | None = None) -> ChangeStatus:
    """The status has an `error` unless the change is proven or, with `only`, those checks pass."""
    scheduler = scheduler or Scheduler(project)
    position = workable(project, change_id)
    with proofs_under_way.publishing(project, position.change.id):
        position = set_up(project, position)
        evaluation = _settle(scheduler, position)
    later = position_of(project, registry.load_open(project, evaluation.id)) if scheduler.tried else position
    if later.tree != position.tree:
        project.progress.tell("The sandbox was edited while the checks ran. Their receipts are for the earlier files.")
        evaluation = evaluate(Scheduler(project), later)
    elif not evaluation.problems and not scheduler.only:
        attempts.note(scheduler, evaluation.id, evaluation.proof)
        if evaluation.proof.fails:  # the count of attempts is part of the judgement
            evaluation = evaluate(scheduler, position)
    if not evaluation.problems:
        if any(evaluation.position.policy.budget):
            evaluation = _charged(scheduler, evaluation)
        _note_in_ledger(scheduler, evaluation)
    if evaluation.position.policy.notify:
        notify.tell_of(project, evaluation)
    return describe.describe(scheduler, evaluation)._replace(error=_error_of(evaluation, scheduler.only))


def workable(project: Project, change_id: str | None) -> Position:
    change = registry.load(project, change_id)
    if change.id in being_landed(project):
        raise cut_short("A Land is under way or was cut short.").showing(describe.being_landed(change))
    return position_of(project, registry.load_open(project, change.id))


def _error_of(evaluation: Evaluation, only: Collection[str]) -> Error | None:
    passed = {check.name for check in evaluation.proof.checks if check.status == "pass"}
    lacking = [name for name in only if name not in passed]
    if only and not lacking:
        return None
    obstacle = gate.obstacle(evaluation, "proven")
    if lacking and not obstacle:
        fix = f"`cl prove {evaluation.id}` judges the change, waivers included."
        return Error("check-not-passed", f"{listing(lacking)} has not passed.", fix)
    return obstacle


def _note_in_ledger(scheduler: Scheduler, evaluation: Evaluation) -> None:
    reused = [check.receipt.seconds for check in evaluation.proof.checks if check.reused and check.receipt]
    ledger.append(
        scheduler.project,
        "prove",
        evaluation.id,
        state=evaluation.state,
        failed=[check.name for check in evaluation.proof.checks if check.status == "fail"],
        blockers=[finding.code for finding in evaluation.blockers()],
        ran=len(scheduler.ran),
        reused=len(reused),
        seconds_saved=round(sum(reused), 3),
        partial=bool(scheduler.only),
    )


def _settle(scheduler: Scheduler, position: Position) -> Evaluation:
    def judge() -> Evaluation:
        evaluation = evaluate(scheduler, position)
        known = evaluation.subject.config.checks
        for name in scheduler.only:
            if name not in known:
                raise Invalid("unknown-check", f"There is no check `{name}`.", did_you_mean(name, known))
        return evaluation

    evaluation = scheduler.settle(judge)
    checks.remember_runs(scheduler, evaluation.subject, evaluation.proof.checks)
    return evaluation


def _charged(scheduler: Scheduler, evaluation: Evaluation) -> Evaluation:
    seconds = sum(receipt.seconds for job in scheduler.ran.values() for receipt in scheduler.history(job)[-1:])
    # Under `cl run` an attempt is a start of the agent, however often that proves.
    is_free = evaluation.blockers(questions.OPEN) or runs.is_running(scheduler.project, evaluation.id)
    budget.charge(scheduler.project, evaluation.id, failed=evaluation.proof.fails and not is_free, seconds=seconds)
    if evaluation.proof.passes:
        return evaluation
    return evaluation._replace(over_budget=budget.overrun(scheduler.project, evaluation.id, evaluation.position.policy))


def set_up(project: Project, position: Position) -> Position:
    """Keep the sandbox fit to work in. The checks have their own setup, so a failure here does not stop the proof."""
    if not setup.is_due(project, position.sandbox, position.policy, position.tree):
        return position
    try:
        setup.prepare(project, position.sandbox, position.policy, position.tree)
    except Refusal as refusal:
        project.progress.note(refusal.message)
    return position_of(project, position.change)
