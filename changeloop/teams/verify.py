"""`cl verify RANGE`: judge each landed change again, from a fresh clone with no local state."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from changeloop.change import answer, signatures, strands
from changeloop.change.assessment import Assessment, AtLand, assess
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.record import as_data, as_model
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import undo
from changeloop.proof.subject import OnBase
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.teams import recorded
from changeloop.teams.sharing import SharedBench

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

_BY_CL = "Make it a change, with `cl change new ID --from REF`."


def verify(
    project: Project, revisions: str, *, remote: str | None = None, fetch: bool = True, jobs: int | None = None
) -> Json:
    project.distrust_memos()
    start, end = _ends(project, revisions)
    lines = project.git.run("rev-list", "--topo-order", "--parents", f"{start.id}..{end.id}", "--").splitlines()
    graph = {commit: parents for commit, *parents in map(str.split, lines)}
    bench = SharedBench(project, config_in(project, start.tree), remote, fetch=fetch and bool(graph), jobs=jobs)
    steps = reversed(list(_on_the_target(project, graph, end.id)))
    rows = [_judged(bench, start, graph, commit, is_clean_merge=is_clean) for commit, is_clean in steps]
    if any(row["acceptance"] and row["acceptance"]["level"] != "signed" for row in rows):
        project.tell(
            "Below the level `signed`, acceptance is taken as proof.json records it: nothing shows who wrote that."
        )
    result = {"range": f"{start.id}..{end.id}", "commits": rows}
    if failed := [row for row in rows if row["error"]]:
        message = f"Not verified: {listing((row['change'] or row['commit'][:10] for row in failed), 10)}."
        raise Refusal("unverified", message, failed[0]["error"]["fix"]).showing(result)
    return result


def _ends(project: Project, revisions: str) -> tuple[Commit, Commit]:
    first, dots, last = revisions.replace("...", "..").partition("..")
    ends = [refs.commit_at(project.git_here, name or "HEAD") for name in (first, last if dots else "")]
    if not ends[0] or not ends[1]:
        fix = "Give one such as origin/main..HEAD. In CI, fetch the whole history."
        raise Invalid("unknown-range", f"`{revisions}` is not a range of commits that are here.", fix)
    if (not dots or ends[0] != ends[1]) and refs.contains(project.git, ends[0].id, ends[1].id):
        fix = "Give the older commit first, as in origin/main..HEAD."
        raise Invalid("unknown-range", f"`{revisions}` names no commit to verify.", fix)
    return ends[0], ends[1]


def _on_the_target(project: Project, graph: dict[str, list[str]], end: str) -> Iterator[tuple[str, bool]]:
    """The commits to judge, newest first, each with whether it is a clean merge that stands for its parents."""
    waiting = {end}
    for commit, parents in graph.items():
        if commit not in waiting:
            continue
        if len(parents) != 2:
            waiting.update(parents[:1])
            yield commit, False
            continue
        proofs = [] if _brings_in_the_start(project, graph, commit) else _proofs(project, parents[0], commit, "new")
        lands_one = len(proofs) == 1 and not _blends_a_delivery(project, commit, parents, proofs[0])
        is_clean = not lands_one and _is_clean_merge(project, commit, parents)
        waiting.update(parents if is_clean else parents[:1])
        if not is_clean or commit == end or len(proofs) == 1:
            yield commit, is_clean


def _brings_in_the_start(project: Project, graph: dict[str, list[str]], merge: str) -> bool:
    """Whether it merges history from before the range that its first parent lacks."""
    merged = project.git.run("rev-list", f"{graph[merge][0]}..{merge}", "--").split()
    return any(commit not in graph for commit in merged)


def _blends_a_delivery(project: Project, merge: str, parents: list[str], proof: str) -> bool:
    """Whether its second parent holds the proof, and both parents edit one file."""
    first, second = (trees.differences(project.git, parent, merge) for parent in parents)
    return proof not in second and not first.keys().isdisjoint(second)


def _is_clean_merge(project: Project, commit: str, parents: list[str]) -> bool:
    merged = project.git.attempt("merge-tree", "--write-tree", *parents)
    return merged.code == 0 and merged.text == refs.resolve(project.git, f"{commit}^{{tree}}")


def _proofs(project: Project, parent: str, commit: str, side: str) -> list[str]:
    """The proofs that a commit adds (`new`) or takes away (`old`)."""
    diff = trees.differences(project.git, parent, commit)
    proofs = (path for path in diff if path.startswith(f"{kinds.ARCHIVE}/") and path.split("/")[4:] == ["proof.json"])
    return [path for path in proofs if getattr(diff[path], side) and None in diff[path]]


def _judged(
    bench: SharedBench, start: Commit, graph: dict[str, list[str]], commit_id: str, *, is_clean_merge: bool
) -> Json:
    project, parents = bench.project, graph[commit_id]
    subject = project.git.run("log", "-1", "--no-show-signature", "--format=%s", commit_id)
    row: Json = {"commit": commit_id, "subject": subject, "change": None, "checks": [], "claims": [], "findings": []}
    row |= {"acceptance": None, "error": None}
    commit, parent = refs.commit_at(project.git, commit_id), parents and refs.commit_at(project.git, parents[0])
    assert commit
    try:
        if not parent:
            raise Refusal(
                "no-change", "It has no parent here.", "Give a range that starts later, or fetch the whole history."
            )
        if is_clean_merge:
            return row | _checks_alone(bench, parent, commit)
        if len(parents) > 1 and (
            _brings_in_the_start(project, graph, commit_id) or not _proofs(project, parent.id, commit_id, "new")
        ):
            raise Refusal("no-change", "It is not a clean merge: it adds or drops something of its own.", _BY_CL)
        return row | _explained(bench, start, parent, commit, row)
    except Refusal as refusal:
        return row | refusal.answer | {"error": {"code": refusal.code, "message": refusal.message, "fix": refusal.fix}}


def _policy(project: Project, start: Commit, parent: Commit) -> "Config":
    """The parent's. Branching from before the range does not escape the start's rules of who accepts what."""
    policy = config_of_target(project, "the commit's parent", parent.tree)
    newer = None if refs.contains(project.git, parent.id, start.id) else config_in(project, start.tree)
    if newer:
        policy = as_model(as_data(policy) | {name: as_data(newer)[name] for name in ("signing", "acceptance", "risk")})
    return policy


def _explained(bench: SharedBench, start: Commit, parent: Commit, commit: Commit, row: Json) -> Json:
    added, removed = (_proofs(bench.project, parent.id, commit.id, side) for side in ("new", "old"))
    if len(added) == 1:
        proof = recorded.proof_in(bench.project, commit.tree, added[0])
        row["change"] = proof.change
        return _change(bench, start, parent, commit, proof, added[0])
    if len(removed) == 1 and not added and _is_undo(bench.project, start, parent, commit, removed[0]):
        return _checks_alone(bench, parent, commit)
    if paths := list(trees.differences(bench.project.git, parent.tree, commit.tree)):
        raise Refusal("no-change", f"No change is behind its edits to {listing(paths)}.", _BY_CL)
    return {}


def _change(
    bench: SharedBench, start: Commit, parent: Commit, commit: Commit, proof: recorded.Proof, path: str
) -> Json:
    project = bench.project
    tree = trees.edited(project.git, commit.tree, {path: None})
    position = recorded.position_of(project, proof, parent, tree, path.rpartition("/")[0])
    position = position._replace(policy=_policy(project, start, parent))
    own_paths = [path for path in trees.differences(project.git, parent.tree, tree) if not path.startswith("openspec/")]
    decisions = recorded.Recorded(proof, position)
    seen = _on_own_base(bench, position, decisions)
    at_land = AtLand(strands.with_linked_targets(project, position.policy, tree), own_paths, seen, ())
    assessment = bench.settle(lambda: assess(bench, position, at_land, decisions))
    described = answer.describe(bench, assessment)
    facts = {name: described[name] for name in ("risk", "checks", "claims", "findings", "acceptance")}
    if assessment.problems:
        raise Invalid.of("invalid-contract", assessment.problems).showing(facts)
    if not assessment.proof.holds:
        raise recorded.unsound("Judged again, it is not proven.", "not-proven").showing(facts)
    if fault := _fault_of_acceptance(project, assessment, proof, commit):
        raise recorded.unsound(f"Its acceptance does not count: {fault}.", "not-accepted").showing(
            facts | {"acceptance": None}
        )
    return facts


def _on_own_base(bench: SharedBench, position: Position, decisions: recorded.Recorded) -> dict[str, OnBase]:
    """What each claim's tests do on the recorded base, since the parent may hold the same fix already."""
    if position.base.tree == position.target.tree or not any(claim.tests for claim in position.contract.claims):
        return {}
    gate = bench.settle(lambda: assess(bench, position, None, decisions))
    return {verdict.claim.id: verdict.on_base for verdict in gate.proof.claims if verdict.on_base}


def _fault_of_acceptance(project: Project, assessment: Assessment, proof: recorded.Proof, commit: Commit) -> str:
    if proof.acceptance.level == "signed":
        authors = [address for _, address in refs.authors(project.git, f"{commit.id}^", commit.id)]
        waived = assessment.decisions.standing_waivers()
        return signatures.fault_of(project, assessment.position, proof.signature, waived, authors)
    needed = f"{assessment.risk.tier} risk asks for `{assessment.least_level}`, and it is `{proof.acceptance.level}`"
    return "" if assessment.acceptance else needed


def _is_undo(project: Project, start: Commit, parent: Commit, commit: Commit, path: str) -> bool:
    """An undo carries no acceptance, so it does not count where its risk asks for more than `unattended`."""
    policy = _policy(project, start, parent)
    if getattr(policy.acceptance, undo.risk_between(project, policy, parent.tree, commit.tree).tier) not in (
        "none",
        "unattended",
    ):
        return False
    landed = project.git.run("rev-list", "-1", "--first-parent", parent.id, "--", f":(literal){path}")
    tree, conflicts = undo.without(project, landed, parent.tree)
    return tree == commit.tree and not conflicts


def _checks_alone(bench: SharedBench, parent: Commit, commit: Commit) -> Json:
    checks = undo.run_checks(bench, "the commit", parent, commit.tree)
    if failed := [check["name"] for check in checks if check["status"] != "pass"]:
        raise recorded.unsound(f"{listing(failed)} does not pass on it.", "not-proven").showing({"checks": checks})
    return {"checks": checks}
