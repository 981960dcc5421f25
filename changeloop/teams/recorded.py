"""A landed change as its commit and its proof.json tell it. Nothing in them is believed that can be worked out."""

import re
import zlib

from changeloop.change import candidate, multirepo, proof_file
from changeloop.change.decisions import Decisions, Entry
from changeloop.change.position import Position, position_at
from changeloop.change.proof_file import ProofFile
from changeloop.change.record import Change
from changeloop.change.registry import is_id
from changeloop.contract.config import config_of_target
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, trees
from changeloop.git.process import GitError
from changeloop.git.refs import Commit
from changeloop.land import rebuilding
from changeloop.proof.findings import ANY_BASIS
from changeloop.sandbox.worktree import Sandbox
from changeloop.store.project import Project

_OBJECT_ID = r"[0-9a-f]{40}([0-9a-f]{24})?"


def unsound(message: str, code: str = "proof-mismatch") -> Refusal:
    return Refusal(code, message, "Deliver or land the change again with cl.")


def proof_in(project: Project, tree: str, path: str) -> ProofFile:
    try:
        proof = proof_file.parse(trees.read_file(project.git, tree, path) or b"", path)
    except Invalid as error:
        raise unsound(error.message, "proof-invalid") from error
    status = proof.status()
    has_ids = all(re.fullmatch(_OBJECT_ID, each) for each in (proof.base, proof.onto, proof.snapshot, proof.tree))
    if not has_ids or not (proof.remainder or "").isascii() or not status.acceptance:
        raise unsound(f"{path} is not a proof: it lacks its object ids or its acceptance.", "proof-invalid")
    if not is_id(proof.change) or not path.endswith((f"-{proof.change}/proof.json", f"/{proof.change}/proof.json")):
        raise unsound(f"{path} is the proof of another change.")
    shown = {("check", check.name) for check in status.checks if check.status == "waived"}
    shown |= {("claim", claim.id) for claim in status.claims if claim.status == "waived"}
    given = {(kind, name): waiver for kind, name, waiver in status.waivers()}
    for kind, name in sorted(shown.union(given)):
        waiver = given.get((kind, name))
        is_shown = kind == "finding" or (kind, name) in shown
        if not (is_shown and waiver and (waiver.reason or "").strip() and waiver.level != "none"):
            message = f"The waiver of the {kind} {name} is not shown as one, with its person and reason."
            raise unsound(message, "waiver-dishonest")
    return proof


def position_of(project: Project, proof: ProofFile, parent: Commit, tree: str, archive: str) -> Position:
    """The change as it was accepted. `tree` is the commit's, less the proof, and must be just what it lands as."""
    git = project.git
    if any(proof.linked.values()):
        message = "It changes other repositories too, which cannot be judged from here."
        raise Refusal("spans-repositories", message, "Verify it where it was landed.")
    known_base = refs.commit_at(git, proof.base) if refs.contains(git, parent.id, proof.base) else None
    base = known_base or parent
    if known_base and proof.below:
        stacked = _patched(project, base.tree, proof.below)
        base = Commit(refs.working_commit(git, stacked, [base.id]), stacked)
    policy = config_of_target(project, "the commit's parent", parent.tree)
    snapshot = rebuilding.likely_snapshot(
        git, proof.change, base=base.tree, onto=parent.tree, tree=tree, archive=archive
    )
    if known_base:
        snapshot = _patched(project, snapshot, proof.remainder)
    whole_tree = multirepo.with_linked_targets(project, policy, tree)
    is_as_proven = whole_tree == proof.tree or len(proof.batch) > 1 or bool(proof.linked)
    must_be_as_proven = not known_base or parent.id == proof.onto
    if (known_base and snapshot != proof.snapshot) or (must_be_as_proven and not is_as_proven):
        raise unsound("The commit contains other files than its proof is for.")
    change = Change(proof.change, proof.target, "", "", "open", "", "")
    sandbox = Sandbox(proof.change, project.here or project.home)
    position = position_at(project, change, sandbox, parent, parent, base, snapshot)
    if candidate.build(project, position, parent.tree, archive).tree != tree:
        raise unsound("The commit is not its change merged into its parent.")
    return _beside_linked(project, policy, position)


def decisions_in(proof: ProofFile, position: Position) -> Decisions:
    status = proof.status()
    entries = [
        Entry.of_decision("waive", waiver)._replace(of=kind, name=name, basis=ANY_BASIS)
        for kind, name, waiver in status.waivers()
    ]
    if status.approval:
        entries.append(Entry.of_decision("approve", status.approval)._replace(contract=position.contract.digest))
    if status.acceptance and status.acceptance.level != "none":
        accepted = Entry.of_decision("accept", status.acceptance)
        entries.append(accepted._replace(identity=position.identity, signature=proof.signature))
    return Decisions(entries)


def _patched(project: Project, tree: str, patch: str | None) -> str:
    try:
        return rebuilding.with_remainder(project.git, tree, patch)
    except (GitError, ValueError, zlib.error) as error:
        raise unsound("The commit contains other files than its proof is for.") from error


def _beside_linked(project: Project, policy: Config, position: Position) -> Position:
    def beside(tree: str) -> str:
        return multirepo.with_linked_targets(project, policy, tree)

    base, target = (commit._replace(tree=beside(commit.tree)) for commit in (position.base, position.target))
    return position._replace(base=base, target=target, tree=beside(position.tree))
