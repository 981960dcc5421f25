"""`cl land --undo`: a new, proven commit that takes a landed change back, and opens it again."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from changeloop.change import answer, opening, register, strands
from changeloop.change.register import Change
from changeloop.change.risk import Risk, risk_of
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
from changeloop.store import ledger, records
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def undo(
    bench: Bench, change_id: str, consent: Callable[[str], None], *, message: str | None = None, dry_run: bool = False
) -> Json:
    """`consent` gets the level of acceptance that the risk of the undo asks for, and refuses if nobody gives it."""
    project = bench.project
    was_cut_short = change_id in being_landed(project)
    with landing.turn(project, () if dry_run else [change_id]):
        change = register.load(project, change_id)
        if was_cut_short and change.phase == "open":
            return opening.answer_when_ready(project, change)
        tip, ending = _landed(project, change)
        refs.identity(project.git)
        publish.checkout_of(project, refs.branch_ref(change.target))
        tree, conflicts = without(project, ending["commit"], tip.tree)
        if conflicts:
            fix = "Undo the later changes first, or open a new change that takes it back."
            raise Refusal("conflict", f"Later work builds on {change.id}. Nothing has moved.", fix, conflicts)
        proven = answer.of_closed(change) | {"checks": run_checks(bench, change.target, tip, tree, change.id)}
        if failed := [check["name"] for check in proven["checks"] if check["status"] != "pass"]:
            message = f"Without {change.id}, {listing(failed)} does not pass. Nothing has moved."
            fix = "Open a new change that takes it back and mends what relies on it."
            raise Refusal("candidate-fails", message, fix).showing(proven)
        if dry_run:
            return proven | {"dry_run": True, "paths": list(diff_between(project, tip.tree, tree))}
        policy = config_of_target(project, change.target, tip.tree)
        consent(getattr(policy.acceptance, risk_between(project, policy, tip.tree, tree).tier))
        commit = _publish(project, change, tip, tree, message)
    project.tell(f"{change.target} is at {commit[:10]}, without {change.id}.")
    reopened = opening.answer_when_ready(project, register.load(project, change_id))
    return reopened | {"undo": {"commit": commit, "checks": proven["checks"]}}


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


def run_checks(bench: Bench, target: str, tip: Commit, tree: str, change_id: str = "") -> list[Json]:
    """Only the checks are judged: the tests that an undo takes away are those that the change brought."""
    project = bench.project
    config = config_of_target(project, target, tree)
    base, tree = (strands.with_linked_targets(project, config, each) for each in (tip.tree, tree))
    subject = subject_of_tree(project, config, tip._replace(tree=base), tree, change_id)
    subject = subject._replace(tier_checks=risk_between(project, config, base, tree).checks)
    verdicts = bench.settle(lambda: checks.judge_checks(bench, subject))
    return [answer.of_check(bench, verdict, str(project.home)) for verdict in verdicts.values()]


def risk_between(project: Project, policy: "Config", old: str, new: str) -> Risk:
    return risk_of(project, policy, "low", list(diff_between(project, old, new)))


def _landed(project: Project, change: Change) -> tuple[Commit, Json]:
    if change.phase != "archived" or not change.ending:
        message = f"{change.id} has not landed, so there is nothing to undo."
        raise Refusal("not-landed", message, f"See `cl status {change.id}`.")
    tip, path = strands.tip_of(project, change.target), f"{change.ending['archive']}/proof.json"
    proof = trees.read_file(project.git, tip.tree, path)
    if not proof:
        message = f"{change.target} does not hold {change.id}."
        raise Refusal("not-landed", message, f"Its work is at refs/changeloop/kept/{change.id}.")
    if any(records.parse(proof, path).get("linked", {}).values()):
        message = f"{change.id} changed several repositories, and an undo moves only one."
        raise Refusal("spans-repositories", message, "Open a new change that takes it back.")
    return tip, change.ending


def _publish(project: Project, change: Change, tip: Commit, tree: str, message: str | None) -> str:
    assert change.ending
    git, ending, title = project.git, change.ending, commits.title_of(change.id)
    head = ledger.append(project, "landing", change.id, undoes=ending["commit"], onto=tip.id, tree=tree)
    words = message or f'Undo "{title}"\n\nThis takes back {ending["commit"]}.'
    commit = refs.commit(git, tree, [tip.id], commits.with_trailers(words, change.id, head))
    # On its old base, and none of its own commits: git would take those for merged already.
    work = refs.commit(git, ending["work"][""]["snapshot"], [ending["base"]], f"{title}\n")
    undone = {"change": change.id, "commit": ending["commit"], "head": work}
    plan = publish.plan_for(project, refs.branch_ref(change.target), tip.id, commit, [change.id], {"undone": undone})
    publish.publish(project, Journal.of_land(project), plan)
    sequel.finish(project, plan)
    return commit
