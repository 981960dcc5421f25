"""`cl land --undo`: a new, proven commit that takes a landed change back, and opens it again."""

from changeloop.change import answer, opening, register, status
from changeloop.change.register import Change
from changeloop.contract import kinds
from changeloop.contract.config import config_of_target
from changeloop.errors import Problem, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.merge import merge_trees
from changeloop.git.refs import Commit
from changeloop.land import commits, landing, publish, sequel
from changeloop.openspec.rebase import revert
from changeloop.proof import checks
from changeloop.proof.bench import Bench
from changeloop.proof.subject import diff_between, subject_of_tree
from changeloop.store import ledger
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Json


def undo(
    project: Project, change_id: str, *, message: str | None = None, dry_run: bool = False, jobs: int | None = None
) -> Json:
    was_cut_short = change_id in status.being_landed(project)
    with landing.turn(project, () if dry_run else [change_id]):
        change = register.load(project, change_id)
        if was_cut_short and change.phase == "open":
            return opening.answer_when_ready(project, change)
        tip, landed = _landed(project, change)
        refs.identity(project.git)
        publish.checkout_of(project, refs.branch_ref(change.target))
        tree = _without(project, change, landed, tip)
        proof = _prove(Bench(project, jobs=jobs), change, tip, tree)
        if dry_run:
            return answer.of_closed(change) | {
                "checks": proof,
                "dry_run": True,
                "paths": list(diff_between(project, tip.tree, tree)),
            }
        commit = _publish(project, change, tip, tree, message)
    project.tell(f"{change.target} is at {commit[:10]}, without {change.id}.")
    return opening.answer_when_ready(project, register.load(project, change_id)) | {
        "commit": commit,
        "undo_checks": proof,
    }


def _landed(project: Project, change: Change) -> tuple[Commit, str]:
    if change.phase != "archived" or not change.ending:
        raise Refusal(
            "not-landed", f"{change.id} has not landed, so there is nothing to undo.", f"See `cl status {change.id}`."
        )
    tip, commit = refs.tip(project.git, refs.branch_ref(change.target)), change.ending["commit"]
    if not tip or not trees.ids_at(project.git, tip.tree, [change.ending["archive"]]):
        message = f"{change.target} no longer holds {change.id}."
        raise Refusal("not-landed", message, f"Its work is at refs/changeloop/kept/{change.id}.")
    return tip, commit


def _without(project: Project, change: Change, landed: str, tip: Commit) -> str:
    """Code comes out by a merge, and specs requirement by requirement, so that later changes stay."""
    git = project.git
    before, after = git.run("rev-parse", f"{landed}^^{{tree}}", f"{landed}^{{tree}}").split()
    diff = trees.differences(git, before, after)
    specs = [path.removeprefix(f"{kinds.SPECS}/") for path in diff if path.startswith(f"{kinds.SPECS}/")]
    code_before = trees.edited(
        git, before, {f"{kinds.SPECS}/{path}": diff[f"{kinds.SPECS}/{path}"].new for path in specs}
    )
    tree, conflicts = merge_trees(git, project.common, base=after, target=tip.tree, change=code_before)
    reverted = revert(*(trees.read_folder(git, version, kinds.SPECS, specs) for version in (before, after, tip.tree)))
    if problems := [
        *(Problem(path, None, "A later commit changed it too.", "") for path in conflicts),
        *reverted.conflicts,
    ]:
        message = f"Later work builds on {change.id}. Nothing has moved."
        raise Refusal(
            "conflict", message, "Undo the later changes first, or open a new change that takes it back.", problems
        )
    return trees.edited(git, tree, {f"{kinds.SPECS}/{path}": content for path, content in reverted.specs.items()})


def _prove(bench: Bench, change: Change, tip: Commit, tree: str) -> list[Json]:
    """Only the checks are judged: the tests that go are those that the change brought."""
    project = bench.project
    config = config_of_target(project, change.target, tree)
    subject = subject_of_tree(project, config, tip, tree, change.id)
    verdicts = bench.settle(lambda: checks.judge_checks(bench, subject)).values()
    described = [answer.of_check(bench, verdict, str(project.home)) for verdict in verdicts]
    if failed := [verdict.name for verdict in verdicts if verdict.status != "pass"]:
        message = f"Without {change.id}, {listing(failed)} does not pass. Nothing has moved."
        refusal = Refusal(
            "candidate-fails", message, "Open a new change that takes it back and mends what relies on it."
        )
        raise refusal.showing(answer.of_closed(change) | {"checks": described})
    return described


def _publish(project: Project, change: Change, tip: Commit, tree: str, message: str | None) -> str:
    assert change.ending
    git, ending = project.git, change.ending
    head = ledger.append(project, "landing", change.id, undoes=ending["commit"], onto=tip.id, tree=tree)
    words = message or f'Undo "{commits.title_of(change.id)}"\n\nThis takes back {ending["commit"]}.'
    commit = refs.commit(git, tree, [tip.id], commits.with_trailers(words, change.id, head))
    # On its old base, and none of its own commits: git would take those for merged already.
    work = refs.commit(git, ending["snapshot"], [ending["base"]], f"{commits.title_of(change.id)}\n")
    undone = {"change": change.id, "commit": ending["commit"], "head": work, "snapshot": ending["snapshot"]}
    plan = publish.plan_for(project, refs.branch_ref(change.target), tip.id, commit, [change.id], {"undone": undone})
    publish.publish(project, Journal.of_land(project), plan)
    sequel.finish(project, plan)
    return commit
