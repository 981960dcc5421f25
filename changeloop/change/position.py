"""Where a change stands in git: its snapshot, its base, its target, and what it changes."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import multirepo
from changeloop.change.multirepo import RepoPosition
from changeloop.change.record import Change
from changeloop.contract import kinds, patterns
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.contract import Contract
from changeloop.contract.loading import contract_in
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Refusal
from changeloop.git import trees
from changeloop.git.refs import Commit
from changeloop.proof.subject import diff_between
from changeloop.sandbox import copies, withheld
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import records, work
from changeloop.store.project import Project


class Position(NamedTuple):
    change: Change
    sandbox: Sandbox
    head: Commit
    target: Commit
    base: Commit
    tree: str
    repos: list[RepoPosition]  # one for each repository; the trees above contain them all
    diff: dict[str, trees.Difference]
    policy: Config  # the target's
    contract: Contract
    policy_moved: bool  # the target's checks are not the base's

    @property
    def identity(self) -> str:
        return identity_of(self.change, self.diff, self.contract)

    @property
    def is_behind(self) -> bool:
        return any(repo.base != repo.target for repo in self.repos)

    @property
    def work(self) -> list[str]:
        """The paths that it changes, apart from its own contract."""
        return [path for path in self.diff if not path.startswith(f"{kinds.contract_folder(self.change.id)}/")]


def identity_of(change: Change, diff: dict[str, trees.Difference], contract: Contract) -> str:
    """What a decision is bound to: every byte that the change adds or removes, but no tick in tasks.md."""
    folder = f"{kinds.contract_folder(change.id)}/"
    outside = {path: sides for path, sides in diff.items() if not path.startswith(folder)}
    return records.digest(change.target, outside, contract.digest)


def position_of(project: Project, change: Change, known_tree: str | None = None) -> Position:
    """A caller that has just written all of the leading sandbox knows its tree, and needs no snapshot."""
    position = _position_of(project, change, known_tree)
    if _withhold_copies(project, position):
        return _position_of(project, change, None)
    return position


def _withhold_copies(project: Project, position: Position) -> bool:
    """Keep the copied files out of every snapshot, unless the base tracks them. Says whether this one is wrong."""
    known = withheld.paths(project, position.change.id)
    wanted = known.union(copies.digests(project, position.policy))
    if wanted == known and known.isdisjoint(position.diff):
        return False
    wanted.difference_update(patterns.files_of(project, position.base.tree))
    if wanted != known:
        withheld.save(project, position.change.id, wanted)
    return not (wanted ^ known).isdisjoint(position.diff)


def _position_of(project: Project, change: Change, known_tree: str | None) -> Position:
    if change.taking:
        message, command = f"Moving work into {change.id} was cut short.", f"cl change new {change.id} --take"
        raise Refusal("take-open", message, "`{command}` finishes it.", command=command)
    first, *linked = multirepo.members_of(project, change)
    parents_work = change.stacked and Commit(change.stacked.base, change.stacked.tree)
    every = [multirepo.position_of(first, known_tree, parents_work), *map(multirepo.position_of, linked)]
    for member, head, *_ in every:
        if work.recall(member.project, change.id, "head") != {"id": head.id}:  # for bringing a deleted sandbox back
            work.note(member.project, change.id, "head", {"id": head.id})
    lead, members = every[0], [repo.member for repo in every]
    target = Commit(lead.target.id, multirepo.grafted(members, (repo.target.tree for repo in every)))
    base = Commit(lead.base.id, multirepo.grafted(members, (repo.base.tree for repo in every)))
    tree = multirepo.grafted(members, (repo.tree for repo in every))
    return position_at(project, change, lead.member.sandbox, lead.head, target, base, tree)._replace(repos=every)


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
    moved = [repo._replace(target=tip) for repo, tip in zip(position.repos, tips, strict=True)]
    target = Commit(tips[0].id, multirepo.grafted((repo.member for repo in moved), (tip.tree for tip in tips)))
    policy = config_of_target(project, position.change.target, target.tree)
    return position._replace(repos=moved, target=target, policy=policy)


def config_of_base(project: Project, base: Commit, policy: Config) -> Config:
    try:
        return config_in(project, base.tree) or policy
    except Invalid:
        return policy
