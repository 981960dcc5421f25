"""`cl prove`: run what is stale, and judge the change."""

from changeloop.change import answer, attempts, budget, register, steps
from changeloop.change.assessment import Assessment, assess
from changeloop.change.position import Position, position_of
from changeloop.contract.record import as_data
from changeloop.errors import Invalid, Refusal, did_you_mean
from changeloop.proof import checks
from changeloop.proof.bench import Bench
from changeloop.sandbox import setup
from changeloop.store import ledger
from changeloop.store.journal import being_landed
from changeloop.store.project import Project
from changeloop.store.records import Json


def prove(project: Project, change_id: str | None, bench: Bench | None = None) -> Json:
    bench = bench or Bench(project)
    only = bench.only
    position = _set_up(project, workable(project, change_id))
    assessment = _settle(bench, position)
    if (
        bench.tried
        and (later := position_of(project, register.load_open(project, position.change.id))).tree != position.tree
    ):
        project.tell("The sandbox was edited while the checks ran. Their receipts are for the files as they were.")
        assessment = assess(Bench(project), later)
    elif not assessment.problems and not only:
        attempts.note(bench, assessment.id, assessment.proof)
        assessment = assess(bench, position) if assessment.proof.fails else assessment
    if any(as_data(assessment.position.policy.budget).values()) and not assessment.problems:
        assessment = _charged(bench, assessment)
    described = answer.describe(bench, assessment)
    if assessment.problems:
        raise Invalid.of("invalid-contract", assessment.problems).showing(described)
    reused = [check.receipt.seconds for check in assessment.proof.checks if check.reused and check.receipt]
    failed = [check.name for check in assessment.proof.checks if check.status == "fail"]
    facts = {
        "ran": len(bench.ran),
        "reused": len(reused),
        "seconds_saved": round(sum(reused), 3),
        "partial": bool(only),
    }
    ledger.append(
        project,
        "prove",
        assessment.id,
        state=assessment.state,
        failed=failed,
        blockers=[f.code for f in assessment.blockers()],
        **facts,
    )
    asked_for = [check.status for check in assessment.proof.checks if check.name in only]
    if assessment.proof.holds or (only and set(asked_for) <= {"pass", "waived"}):
        return described
    raise not_proven(assessment).showing(described)


def workable(project: Project, change_id: str | None) -> Position:
    change = register.load(project, change_id)
    if change.id in being_landed(project):
        step = steps.finish_landing()
        landing = answer.bare(change, "landing", change.sandbox_path) | {"next": step}
        raise Refusal("journal-open", step["why"], "Run `cl land --resume` or `cl land --abort`.").showing(landing)
    return position_of(project, register.load_open(project, change.id))


def not_proven(assessment: Assessment) -> Refusal:
    step = steps.next_step(assessment)
    return Refusal("not-proven", f"{assessment.id} is not proven.", f"{step['why']} Run `{step['command']}`.")


def _settle(bench: Bench, position: Position) -> Assessment:
    def judge() -> Assessment:
        assessment = assess(bench, position)
        for name in bench.only:
            if name not in assessment.subject.config.checks:
                raise Invalid(
                    "unknown-check",
                    f"There is no check `{name}`.",
                    did_you_mean(name, assessment.subject.config.checks),
                )
        return assessment

    assessment = bench.settle(judge)
    checks.remember_runs(bench, assessment.subject, assessment.proof.checks)
    return assessment


def _charged(bench: Bench, assessment: Assessment) -> Assessment:
    seconds = sum(receipt.seconds for job in bench.ran.values() for receipt in bench.history(job)[-1:])
    budget.charge(bench.project, assessment.id, failed=assessment.proof.fails, seconds=seconds)
    overrun = "" if assessment.proof.holds else budget.overrun(bench.project, assessment.id, assessment.position.policy)
    return assessment._replace(over_budget=overrun)


def _set_up(project: Project, position: Position) -> Position:
    """Keep the sandbox fit to work in. The checks have their own setup, so a failure here does not stop the proof."""
    if not setup.is_due(project, position.sandbox, position.policy, position.tree):
        return position
    try:
        setup.prepare(project, position.sandbox, position.policy, position.tree)
    except Refusal as refusal:
        project.progress.note(refusal.message)
    return position_of(project, position.change)
