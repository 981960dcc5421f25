"""`cl verify RANGE`: judge each landed change again, from a fresh clone with no local state."""

from collections.abc import Iterator

from changeloop.change import answer, signatures, strands
from changeloop.change.assessment import Assessment, AtLand, assess
from changeloop.contract import kinds
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.record import as_data
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import undo
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.teams import recorded
from changeloop.teams.sharing import SharedBench

_BY_CL = "Make it a change, with `cl change new ID --from REF`."


def verify(
    project: Project, revisions: str, *, remote: str | None = None, fetch: bool = True, jobs: int | None = None
) -> Json:
    project.distrust_memos()
    start, end = _ends(project, revisions)
    lines = project.git.run("rev-list", "--parents", f"{start.id}..{end.id}", "--").splitlines()
    graph = {commit: parents for commit, *parents in map(str.split, lines)}
    bench = SharedBench(project, config_in(project, start.tree), remote, fetch=fetch and bool(graph), jobs=jobs)
    rows = [_judged(bench, commit, graph[commit]) for commit in reversed(list(_on_the_target(project, graph, end.id)))]
    if graph and (not rows or rows[-1]["commit"] != end.id):
        rows.append(_judged(bench, end.id, graph[end.id], is_clean_merge=True))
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
    return ends[0], ends[1]


def _on_the_target(project: Project, graph: dict[str, list[str]], end: str) -> Iterator[str]:
    """Newest first. A merge that adds nothing of its own stands for its parents, unless it lands one change."""
    waiting = {end}
    for commit, parents in graph.items():
        if commit in waiting:
            lands_one = (
                len(parents) == 2 and parents[1] in graph and len(_proofs(project, parents[0], commit, "new")) == 1
            )
            if len(parents) == 2 and not lands_one and _is_clean_merge(project, commit, parents):
                waiting.update(parents)
            else:
                waiting.update(parents[:1])
                yield commit


def _is_clean_merge(project: Project, commit: str, parents: list[str]) -> bool:
    merged = project.git.attempt("merge-tree", "--write-tree", *parents)
    return merged.code == 0 and merged.text == refs.resolve(project.git, f"{commit}^{{tree}}")


def _proofs(project: Project, parent: str, commit: str, side: str) -> list[str]:
    """The proofs that a commit adds (`new`) or takes away (`old`)."""
    diff = trees.differences(project.git, parent, commit)
    proofs = (path for path in diff if path.startswith(f"{kinds.ARCHIVE}/") and path.split("/")[4:] == ["proof.json"])
    return [path for path in proofs if getattr(diff[path], side) and None in diff[path]]


def _judged(bench: SharedBench, commit_id: str, parents: list[str], *, is_clean_merge: bool = False) -> Json:
    project = bench.project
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
        return row | (
            _checks_alone(bench, parent, commit) if is_clean_merge else _explained(bench, parent, commit, row)
        )
    except Refusal as refusal:
        return row | refusal.answer | {"error": {"code": refusal.code, "message": refusal.message, "fix": refusal.fix}}


def _explained(bench: SharedBench, parent: Commit, commit: Commit, row: Json) -> Json:
    added, removed = (_proofs(bench.project, parent.id, commit.id, side) for side in ("new", "old"))
    if len(added) == 1:
        proof = recorded.proof_in(bench.project, commit.tree, added[0])
        row["change"] = proof.change
        return _change(bench, parent, commit, proof, added[0])
    if len(removed) == 1 and not added and _is_undo(bench.project, parent, commit, removed[0]):
        return _checks_alone(bench, parent, commit)
    if paths := list(trees.differences(bench.project.git, parent.tree, commit.tree)):
        raise Refusal("no-change", f"No change is behind its edits to {listing(paths)}.", _BY_CL)
    return {}


def _change(bench: SharedBench, parent: Commit, commit: Commit, proof: recorded.Proof, path: str) -> Json:
    project = bench.project
    tree = trees.edited(project.git, commit.tree, {path: None})
    position = recorded.position_of(project, proof, parent, tree, path.rpartition("/")[0])
    own_paths = [path for path in trees.differences(project.git, parent.tree, tree) if not path.startswith("openspec/")]
    at_land = AtLand(strands.with_linked_targets(project, position.policy, tree), own_paths, {}, ())
    decisions = recorded.Recorded(proof, position)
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


def _fault_of_acceptance(project: Project, assessment: Assessment, proof: recorded.Proof, commit: Commit) -> str:
    if proof.acceptance.level == "signed":
        authors = [address for _, address in refs.authors(project.git, f"{commit.id}^", commit.id)]
        waived = assessment.decisions.standing_waivers()
        return signatures.fault_of(project, assessment.position, proof.signature, waived, authors)
    needed = f"{assessment.risk.tier} risk asks for `{assessment.least_level}`, and it is `{proof.acceptance.level}`"
    return "" if assessment.acceptance else needed


def _is_undo(project: Project, parent: Commit, commit: Commit, path: str) -> bool:
    """An undo carries no acceptance, so where any must be signed it does not count."""
    if "signed" in as_data(config_of_target(project, "the commit's parent", parent.tree).acceptance).values():
        return False
    landed = project.git.run("rev-list", "-1", "--first-parent", parent.id, "--", f":(literal){path}")
    tree, conflicts = undo.without(project, landed, parent.tree)
    return tree == commit.tree and not conflicts


def _checks_alone(bench: SharedBench, parent: Commit, commit: Commit) -> Json:
    checks = undo.run_checks(bench, "the commit", parent, commit.tree)
    if failed := [check["name"] for check in checks if check["status"] != "pass"]:
        raise recorded.unsound(f"{listing(failed)} does not pass on it.", "not-proven").showing({"checks": checks})
    return {"checks": checks}
