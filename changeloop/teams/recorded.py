"""A landed change as its commit and its proof.json tell it. Nothing in them is believed that can be worked out."""

import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field, ValidationError

from changeloop.change import strands
from changeloop.change.decisions import Decisions
from changeloop.change.position import Position, position_at
from changeloop.change.register import Change, is_id
from changeloop.contract.config import config_of_target
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.process import GitError
from changeloop.git.refs import Commit
from changeloop.land import candidate, rebuilding
from changeloop.proof.findings import Waivers
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

_OBJECT_ID = r"^[0-9a-f]{40}([0-9a-f]{24})?$"


class _Decision(BaseModel):
    by: str
    level: Literal["none", "unattended", "terminal", "signed"]
    reason: str = ""


class _Waivable(BaseModel):
    name: str = ""
    id: str = ""
    status: str = "waived"
    waiver: _Decision | None = None


class _Scenario(BaseModel, extra="forbid"):
    capability: str
    requirement: str
    name: str


class _Claim(_Waivable):
    status: str = Field()
    check: str | None
    scenarios: list[_Scenario]
    tests: list[str]


class _Specs(BaseModel):
    dropped: list[_Scenario]
    renamed: list[tuple[_Scenario, _Scenario]]


class Proof(BaseModel):
    change: str
    target: str
    base: str = Field(pattern=_OBJECT_ID)
    onto: str = Field(pattern=_OBJECT_ID)
    snapshot: str = Field(pattern=_OBJECT_ID)
    tree: str = Field(pattern=_OBJECT_ID)
    batch: list[str]
    remainder: str | None = Field(None, pattern=r"^[ -~]*$")
    linked: dict[str, str | None] = {}
    checks: list[_Waivable]
    claims: list[_Claim]
    specs: _Specs
    findings: list[_Waivable]
    approval: _Decision | None
    acceptance: _Decision
    signature: Json | None = None

    def waivers(self) -> Iterator[tuple[str, _Waivable]]:
        for kind, things in (("check", self.checks), ("claim", self.claims), ("finding", self.findings)):
            yield from (
                (kind, thing) for thing in things if thing.waiver or (thing.status == "waived" and kind != "finding")
            )


def unsound(message: str, code: str = "proof-mismatch") -> Refusal:
    return Refusal(code, message, "Deliver or land the change again with cl.")


def proof_in(project: Project, tree: str, path: str) -> Proof:
    try:
        proof = Proof.model_validate(records.parse(trees.read_file(project.git, tree, path) or b"", path))
    except ValidationError as error:
        fault = error.errors()[0]
        raise unsound(
            f"{path} is not a proof: `{'.'.join(map(str, fault['loc']))}`: {fault['msg']}.", "proof-invalid"
        ) from error
    if not is_id(proof.change) or not path.endswith((f"-{proof.change}/proof.json", f"/{proof.change}/proof.json")):
        raise unsound(f"{path} is the proof of another change.")
    for kind, thing in proof.waivers():
        if (
            thing.status != "waived"
            or not thing.waiver
            or not thing.waiver.reason.strip()
            or thing.waiver.level == "none"
        ):
            raise unsound(
                f"The waiver of the {kind} {thing.name or thing.id} is not shown as one, with its person and reason.",
                "waiver-dishonest",
            )
    return proof


def position_of(project: Project, proof: Proof, parent: Commit, tree: str, archive: str) -> Position:
    """The change as it was accepted. `tree` is the commit's, less the proof, and must be just what it lands as."""
    git = project.git
    if any(proof.linked.values()):
        raise Refusal(
            "spans-repositories",
            "It changes other repositories too, which cannot be judged from here.",
            "Verify it where it was landed.",
        )
    known_base = refs.commit_at(git, proof.base) if refs.contains(git, parent.id, proof.base) else None
    base = known_base or parent
    policy = config_of_target(project, "the commit's parent", parent.tree)
    snapshot = rebuilding.likely_snapshot(
        git, proof.change, base=base.tree, onto=parent.tree, tree=tree, archive=archive
    )
    if known_base:
        snapshot = _with_remainder(project, snapshot, proof)
    is_as_proven = (
        strands.with_linked_targets(project, policy, tree) == proof.tree or len(proof.batch) > 1 or bool(proof.linked)
    )
    if (known_base and snapshot != proof.snapshot) or (
        not is_as_proven and (not known_base or parent.id == proof.onto)
    ):
        raise unsound("The commit holds other files than its proof is for.")
    change = Change(proof.change, proof.target, "", "", "open", "", "")
    position = position_at(
        project, change, Sandbox(proof.change, project.here or project.home), parent, parent, base, snapshot
    )
    if candidate.build(project, position, parent.tree, archive).tree != tree:
        raise unsound("The commit is not its change merged into its parent.")
    return _beside_linked(project, policy, position)


class Recorded(Decisions):
    """The decisions that a proof records. Keys differ between machines, so its waivers go by name alone."""

    def __init__(self, proof: Proof, position: Position) -> None:
        self.all = [
            {"kind": "waive", "of": kind, "name": thing.name or thing.id, "basis": None, **thing.waiver.model_dump()}
            for kind, thing in proof.waivers()
            if thing.waiver
        ]
        if proof.approval:
            self.all.append({"kind": "approve", "contract": position.contract.digest, **proof.approval.model_dump()})
        accepted = {"identity": position.identity, "signature": proof.signature, **proof.acceptance.model_dump()}
        self.all += [{"kind": "accept", **accepted}] if proof.acceptance.level != "none" else []

    def waivers(self, least: str = "none") -> Waivers:
        return _ByName(self.standing_waivers(least))


class _ByName(Waivers):
    def of(self, kind: str, name: str, basis: str) -> Json | None:
        return self._given.get((kind, name)) if basis else None


def _with_remainder(project: Project, likely: str, proof: Proof) -> str:
    try:
        return rebuilding.with_remainder(project.git, likely, proof.remainder)
    except (GitError, ValueError, zlib.error) as error:
        raise unsound("The commit holds other files than its proof is for.") from error


def _beside_linked(project: Project, policy: "Config", position: Position) -> Position:
    def beside(tree: str) -> str:
        return strands.with_linked_targets(project, policy, tree)

    base, target = (commit._replace(tree=beside(commit.tree)) for commit in (position.base, position.target))
    return position._replace(base=base, target=target, tree=beside(position.tree))
