"""`cl verify RANGE`: judge each landed change again, from a fresh clone with no local state."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.change import gate, multirepo, signatures
from changeloop.change.answers import CheckResult, ClaimResult, FindingResult
from changeloop.change.decisions import Decisions
from changeloop.change.describe import describe
from changeloop.change.evaluation import AtLand, Evaluation, evaluate
from changeloop.change.position import Position
from changeloop.change.proof_file import ProofFile
from changeloop.contract import kinds
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.schema import Config, Tier
from changeloop.errors import Error, Invalid, Refusal, listing
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.land import undo
from changeloop.proof.findings import Decision
from changeloop.proof.subject import OnBase
from changeloop.store.codec import Omittable
from changeloop.store.project import Project
from changeloop.teams import recorded
from changeloop.teams.sharing import SharedScheduler

_BY_CL = "Make it a change, with `cl change new ID --from REF`."


class Verdict(NamedTuple):
    commit: str
    subject: str
    change: str | None = None
    risk: Omittable[Tier] = None
    checks: Sequence[CheckResult] = ()
    claims: Sequence[ClaimResult] = ()
    findings: Sequence[FindingResult] = ()
    acceptance: Decision | None = None
    error: Error | None = None


class Verified(NamedTuple):
    range: str
    commits: list[Verdict]
    error: Omittable[Error] = None


def verify(
    project: Project, revisions: str, *, remote: str | None = None, fetch: bool = True, jobs: int | None = None
) -> Verified:
    project.cache.distrust()
    start, end = _ends(project, revisions)
    lines = project.git.run("rev-list", "--topo-order", "--parents", f"{start.id}..{end.id}", "--").splitlines()
    graph = {commit: parents for commit, *parents in map(str.split, lines)}
    scheduler = SharedScheduler(project, config_in(project, start.tree), remote, fetch=fetch and bool(graph), jobs=jobs)
    steps = reversed(list(_on_the_target(project, graph, end.id)))
    rows = [_judged(scheduler, start, graph, commit, is_clean_merge=is_clean) for commit, is_clean in steps]
    if any(row.acceptance and row.acceptance.level != "signed" for row in rows):
        caveat = "Below the level `signed`, acceptance is taken as proof.json records it: nothing shows who wrote that."
        project.progress.tell(caveat)
    result = Verified(f"{start.id}..{end.id}", rows)
    if errors := [row.error for row in rows if row.error]:
        failed = listing((row.change or row.commit[:10] for row in rows if row.error), 10)
        return result._replace(error=Error("unverified", f"Not verified: {failed}.", errors[0].fix))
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
    """Whether its second parent contains the proof, and both parents edit one file."""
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
    scheduler: SharedScheduler, start: Commit, graph: dict[str, list[str]], commit_id: str, *, is_clean_merge: bool
) -> Verdict:
    project, parents = scheduler.project, graph[commit_id]
    row = Verdict(commit_id, project.git.run("log", "-1", "--no-show-signature", "--format=%s", commit_id))
    commit, parent = refs.commit_at(project.git, commit_id), parents and refs.commit_at(project.git, parents[0])
    assert commit
    if not parent:
        fix = "Give a range that starts later, or fetch the whole history."
        return row._replace(error=Error("no-change", "It has no parent here.", fix))
    try:
        if is_clean_merge:
            return _checks_alone(scheduler, row, parent, commit)
        added, removed = (_proofs(project, parent.id, commit.id, side) for side in ("new", "old"))
        if len(parents) > 1 and (_brings_in_the_start(project, graph, commit_id) or not added):
            raise Refusal("no-change", "It is not a clean merge: it adds or drops something of its own.", _BY_CL)
        if len(added) == 1:
            proof = recorded.proof_in(project, commit.tree, added[0])
            row = row._replace(change=proof.change)
            return _change(scheduler, row, start, parent, commit, proof, added[0])
        if len(removed) == 1 and not added and _is_undo(project, start, parent, commit, removed[0]):
            return _checks_alone(scheduler, row, parent, commit)
        if paths := list(trees.differences(project.git, parent.tree, commit.tree)):
            raise Refusal("no-change", f"No change is behind its edits to {listing(paths)}.", _BY_CL)
    except Refusal as refusal:
        return row._replace(error=refusal.error)
    return row


def _policy(project: Project, start: Commit, parent: Commit) -> Config:
    """The parent's policy. A branch from before the range does not escape the start's rules of who accepts what."""
    policy = config_of_target(project, "the commit's parent", parent.tree)
    newer = None if refs.contains(project.git, parent.id, start.id) else config_in(project, start.tree)
    if newer:
        policy = policy._replace(signing=newer.signing, acceptance=newer.acceptance, risk=newer.risk)
    return policy


def _change(
    scheduler: SharedScheduler, row: Verdict, start: Commit, parent: Commit, commit: Commit, proof: ProofFile, path: str
) -> Verdict:
    project = scheduler.project
    policy = _policy(project, start, parent)
    tree = trees.edited(project.git, commit.tree, {path: None})
    position = recorded.position_of(project, proof, parent, tree, path.rpartition("/")[0])._replace(policy=policy)
    own_paths = [path for path in trees.differences(project.git, parent.tree, tree) if not path.startswith("openspec/")]
    decisions = recorded.decisions_in(proof, position)
    seen = _on_own_base(scheduler, position, decisions)
    at_land = AtLand(multirepo.with_linked_targets(project, position.policy, tree), own_paths, seen, ())
    evaluation = scheduler.settle(lambda: evaluate(scheduler, position, at_land, decisions))
    status = describe(scheduler, evaluation)
    row = row._replace(risk=status.risk, checks=status.checks, claims=status.claims, findings=status.findings)
    if error := gate.obstacle(evaluation, "valid"):
        return row._replace(error=error)
    if gate.obstacle(evaluation, "proven"):
        return row._replace(error=recorded.unsound("Judged again, it is not proven.", "not-proven").error)
    if fault := _fault_of_acceptance(project, evaluation, proof, commit):
        return row._replace(error=recorded.unsound(f"Its acceptance does not count: {fault}.", "not-accepted").error)
    return row._replace(acceptance=status.acceptance)


def _on_own_base(scheduler: SharedScheduler, position: Position, decisions: Decisions) -> dict[str, OnBase]:
    """What each claim's tests do on the recorded base, since the parent may contain the same fix already."""
    if position.base.tree == position.target.tree or not any(claim.tests for claim in position.contract.claims):
        return {}
    on_own_base = scheduler.settle(lambda: evaluate(scheduler, position, None, decisions))
    return {verdict.claim.id: verdict.on_base for verdict in on_own_base.proof.claims if verdict.on_base}


def _fault_of_acceptance(project: Project, evaluation: Evaluation, proof: ProofFile, commit: Commit) -> str:
    level = proof.evidence.acceptance and proof.evidence.acceptance.level
    if level == "signed":
        authors = [address for _, address in refs.authors(project.git, f"{commit.id}^", commit.id)]
        waived = evaluation.decisions.waivers()
        return signatures.fault_of(project, evaluation.position, proof.signature, waived, authors)
    needed = f"{evaluation.risk.tier} risk asks for `{evaluation.least_level}`, and it is `{level}`"
    return needed if gate.obstacle(evaluation) else ""


def _is_undo(project: Project, start: Commit, parent: Commit, commit: Commit, path: str) -> bool:
    """An undo carries no acceptance, so it does not count where its risk asks for more than `unattended`."""
    policy = _policy(project, start, parent)
    risk = undo.risk_between(project, policy, parent.tree, commit.tree)
    if policy.acceptance.at(risk.tier) not in ("none", "unattended"):
        return False
    landed = project.git.run("rev-list", "-1", "--first-parent", parent.id, "--", f":(literal){path}")
    tree, conflicts = undo.without(project, landed, parent.tree)
    return tree == commit.tree and not conflicts


def _checks_alone(scheduler: SharedScheduler, row: Verdict, parent: Commit, commit: Commit) -> Verdict:
    row = row._replace(checks=undo.run_checks(scheduler, "the commit", parent, commit.tree))
    if failed := [check.name for check in row.checks if check.status != "pass"]:
        return row._replace(error=recorded.unsound(f"{listing(failed)} does not pass on it.", "not-proven").error)
    return row
