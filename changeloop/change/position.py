"""Where a change stands in git: its snapshot, its base, its target, and what it changes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from changeloop.change import strands
from changeloop.change.register import Change
from changeloop.change.strands import Strand
from changeloop.contract import kinds
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.contract import Contract, contract_in
from changeloop.errors import Invalid
from changeloop.git import trees
from changeloop.git.refs import Commit
from changeloop.proof.subject import diff_between
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import records, work
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


class Position(NamedTuple):
    change: Change
    sandbox: Sandbox
    head: Commit
    target: Commit
    base: Commit
    tree: str
    strands: list[Strand]  # one for each repository; the trees above hold them all
    diff: dict[str, trees.Difference]
    policy: "Config"  # the target's
    contract: Contract
    policy_moved: bool  # the target's checks are not the base's

    @property
    def identity(self) -> str:
        return identity_of(self.change, self.diff, self.contract)

    @property
    def is_behind(self) -> bool:
        return any(strand.base != strand.target for strand in self.strands)

    @property
    def work(self) -> list[str]:
        """The paths that it changes, apart from its own contract."""
        return [path for path in self.diff if not path.startswith(f"{kinds.contract_folder(self.change.id)}/")]


def identity_of(change: Change, diff: dict[str, trees.Difference], contract: Contract) -> str:
    """What a decision is bound to: every byte that the change adds or removes, but no tick in tasks.md."""
    folder = f"{kinds.contract_folder(change.id)}/"
    return records.digest(
        change.target, {path: diff[path] for path in diff if not path.startswith(folder)}, contract.digest
    )


def position_of(project: Project, change: Change, known_tree: str | None = None) -> Position:
    """A caller that has just written all of the leading sandbox knows its tree, and needs no snapshot."""
    first, *linked = strands.members_of(project, change)
    every = [strands.strand_of(first, known_tree), *map(strands.strand_of, linked)]
    for member, head, *_ in every:
        if work.recall(member.project, change.id, "head") != {"id": head.id}:  # for bringing a deleted sandbox back
            work.note(member.project, change.id, "head", {"id": head.id})
    lead, members = every[0], [strand.member for strand in every]
    target, base = (
        Commit(commits[0].id, strands.grafted(members, (commit.tree for commit in commits)))
        for commits in ([strand.target for strand in every], [strand.base for strand in every])
    )
    tree = strands.grafted(members, (strand.tree for strand in every))
    return position_at(project, change, lead.member.sandbox, lead.head, target, base, tree)._replace(strands=every)


def position_at(
    project: Project, change: Change, sandbox: Sandbox, head: Commit, target: Commit, base: Commit, tree: str
) -> Position:
    policy = config_of_target(project, change.target, target.tree)
    contract = contract_in(project, change.id, tree, base.tree)
    diff = diff_between(project, base.tree, tree)
    policy_moved = config_of_base(project, base, policy).checks != policy.checks
    return Position(change, sandbox, head, target, base, tree, [], diff, policy, contract, policy_moved)


def onto(project: Project, position: Position, tips: Sequence[Commit]) -> Position:
    """The same snapshot, with a new tip of the target in each of its repositories."""
    moved = [strand._replace(target=tip) for strand, tip in zip(position.strands, tips, strict=True)]
    target = Commit(tips[0].id, strands.grafted((strand.member for strand in moved), (tip.tree for tip in tips)))
    return position._replace(
        strands=moved, target=target, policy=config_of_target(project, position.change.target, target.tree)
    )


def config_of_base(project: Project, base: Commit, policy: "Config") -> "Config":
    try:
        return config_in(project, base.tree) or policy
    except Invalid:
        return policy
