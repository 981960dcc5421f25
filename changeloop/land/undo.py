"""`cl land --undo`: a new, proven commit that takes a landed change back, and opens it again."""

from collections.abc import Callable

from changeloop.change import closing, describe, multirepo, opening, proof_file, registry
from changeloop.change.answers import ChangeStatus, CheckResult, Undone
from changeloop.change.record import LEAD, Change, Ending
from changeloop.change.risk import Risk, risk_of
from changeloop.contract import kinds
from changeloop.contract.config import config_of_target
from changeloop.contract.schema import Config, Level
from changeloop.errors import Error, Problem, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.merge import merge_trees
from changeloop.git.refs import Commit
from changeloop.land import commits, finalize, landing, messages, publish
from changeloop.land.follow_up import FollowUp, Reopening
from changeloop.openspec.rebase import revert
from changeloop.proof import checks
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import diff_between, subject_of_tree
from changeloop.sandbox.secrets import redactor_for
from changeloop.store import ledger
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project


def undo(
    scheduler: Scheduler,
    change_id: str,
    consent: Callable[[Level], None],
    *,
    message: str | None = None,
    dry_run: bool = False,
) -> ChangeStatus:
    """`consent` gets the level of acceptance that the risk of the undo asks for, and refuses if nobody gives it."""
    project = scheduler.project
    was_cut_short = change_id in being_landed(project)
    with landing.turn(project, () if dry_run else [change_id]):
        change = registry.load(project, change_id)
        if was_cut_short and change.phase == "open":
            return opening.answer_when_ready(project, change)
        tip, ending = _landed(project, change)
        closing.refuse_if_locked(project, change)
        refs.identity(project.git)
        publish.checkout_of(project, refs.branch_ref(change.target))
        tree, conflicts = without(project, ending.commit, tip.tree)
        if conflicts:
            fix = "Undo the later changes first, or open a new change that takes it back."
            raise Refusal("conflict", f"Later work builds on {change.id}. Nothing has moved.", fix, conflicts)
        results = run_checks(scheduler, change.target, tip, tree, change.id)
        status = describe.closed(change)._replace(checks=results)
        if failed := [check.name for check in results if check.status != "pass"]:
            message = f"Without {change.id}, {listing(failed)} does not pass. Nothing has moved."
            fix = "Open a new change that takes it back and fixes what relies on it."
            return status._replace(error=Error("candidate-fails", message, fix))
        if dry_run:
            return status._replace(dry_run=True, paths=list(diff_between(project, tip.tree, tree)))
        policy = config_of_target(project, change.target, tip.tree)
        consent(policy.acceptance.at(risk_between(project, policy, tip.tree, tree).tier))
        words = redactor_for(project, policy)(message or messages.of_undo(policy, change.id, ending.commit))
        commit = _publish(project, change, tip, tree, words)
    project.progress.tell(f"{change.target} is at {commit[:10]}, without {change.id}.")
    reopened = opening.answer_when_ready(project, registry.load(project, change_id))
    return reopened._replace(undo=Undone(commit, results))


def without(project: Project, landed: str, tree: str) -> tuple[str, list[Problem]]:
    """Code comes out by a merge, and specs requirement by requirement, so that later changes stay."""
    git = project.git
    before, after = git.run("rev-parse", f"{landed}^^{{tree}}", f"{landed}^{{tree}}").split()
    diff = trees.differences(git, before, after)
    specs = {path: sides.new for path, sides in diff.items() if path.startswith(f"{kinds.SPECS}/")}
    names = [path.removeprefix(f"{kinds.SPECS}/") for path in specs]
    merged, paths = merge_trees(git, project.common, base=after, target=tree, change=trees.edited(git, before, specs))
    reverted = revert(*(trees.read_folder(git, version, kinds.SPECS, names) for version in (before, after, tree)))
    conflicts = [*(Problem(path, None, "A later commit changed it too.", "") for path in paths), *reverted.conflicts]
    return trees.edited(
        git, merged, {f"{kinds.SPECS}/{name}": text for name, text in reverted.specs.items()}
    ), conflicts


def run_checks(scheduler: Scheduler, target: str, tip: Commit, tree: str, change_id: str = "") -> list[CheckResult]:
    """Only the checks are judged: the tests that an undo takes away are those that the change brought."""
    project = scheduler.project
    config = config_of_target(project, target, tree)
    base, tree = (multirepo.with_linked_targets(project, config, each) for each in (tip.tree, tree))
    subject = subject_of_tree(project, config, tip._replace(tree=base), tree, change_id)
    subject = subject._replace(tier_checks=risk_between(project, config, base, tree).checks)
    verdicts = scheduler.settle(lambda: checks.judge_checks(scheduler, subject))
    return [describe.check_result(scheduler, verdict, str(project.home)) for verdict in verdicts.values()]


def risk_between(project: Project, policy: Config, old: str, new: str) -> Risk:
    diff = diff_between(project, old, new)
    return risk_of(project, policy, "low", list(diff), diff)


def _landed(project: Project, change: Change) -> tuple[Commit, Ending]:
    if change.phase != "archived" or not change.ending:
        message = f"{change.id} has not landed, so there is nothing to undo."
        raise Refusal("not-landed", message, "See `{command}`.", command=f"cl status {change.id}")
    tip, path = multirepo.tip_of(project, change.target), f"{change.ending.archive}/proof.json"
    proof = trees.read_file(project.git, tip.tree, path)
    if not proof:
        message = f"{change.target} does not contain {change.id}."
        raise Refusal("not-landed", message, f"Its work is at refs/changeloop/kept/{change.id}.")
    if any(proof_file.parse(proof, path).linked.values()):
        message = f"{change.id} changed several repositories, and an undo moves only one."
        raise Refusal("spans-repositories", message, "Open a new change that takes it back.")
    return tip, change.ending


def _publish(project: Project, change: Change, tip: Commit, tree: str, message: str) -> str:
    assert change.ending
    git, ending, title = project.git, change.ending, messages.title_of(change.id)
    head = ledger.append(project, "landing", change.id, undoes=ending.commit, onto=tip.id, tree=tree)
    commit = refs.commit(git, tree, [tip.id], messages.finished(project, change.target, message, change.id, head))
    # On its old base, and none of its own commits: git would take those for merged already.
    snapshot, landed = ending.work[LEAD].snapshot, ending.commit
    work = commits.credited(git, snapshot, [ending.base], f"{title}\n\n", f"{landed}^", landed)
    undone = FollowUp(undone=Reopening(change.id, ending.commit, work))
    plan = publish.plan_for(project, refs.branch_ref(change.target), tip.id, commit, [change.id], undone)
    publish.publish(project, Journal.of_land(project), plan)
    finalize.finish(project, plan)
    return commit
