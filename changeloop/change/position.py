"""Where a change stands in git: its snapshot, its base, its target, and what it changes."""

from typing import TYPE_CHECKING, NamedTuple

from changeloop.change import register
from changeloop.change.register import Change
from changeloop.contract import kinds
from changeloop.contract.config import config_in, config_of_target
from changeloop.contract.contract import Contract, contract_in
from changeloop.errors import Invalid, Refusal
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.proof.subject import diff_between
from changeloop.sandbox import snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import records
from changeloop.store.journal import Journal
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
    nested_repositories: list[str]
    diff: dict[str, trees.Difference]
    policy: "Config"  # the target's
    contract: Contract
    policy_moved: bool  # the target's changeloop.yaml is not the base's

    @property
    def identity(self) -> str:
        return identity_of(self.change, self.diff, self.contract)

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


def position_of(project: Project, change: Change) -> Position:
    if Journal.of_sync(project, change.id).is_open:
        raise Refusal(
            "sync-open",
            f"A sync of {change.id} is under way or was cut short.",
            f"`cl change sync {change.id}` finishes it.",
        )
    sandbox = register.sandbox_of(project, change)
    finding_tips = refs.start_tips(project.git, refs.branch_ref(change.target), sandbox.ref)
    try:
        tree, nested = snapshot.take(project, sandbox)
    finally:
        tips = finding_tips()
    for branch in (change.target, sandbox.branch):
        if refs.branch_ref(branch) not in tips:
            raise Refusal(
                "branch-missing",
                f"The branch {branch} of {change.id} is gone.",
                f"Bring it back with `git branch {branch} COMMIT`.",
            )
    head, target = tips[sandbox.ref], tips[refs.branch_ref(change.target)]
    base = base_of(project, head, target)
    policy = config_of_target(project, change.target, target.tree)
    contract = contract_in(project, change.id, tree, base.tree)
    diff = diff_between(project, base.tree, tree)
    policy_moved = config_of_base(project, base, policy) != policy
    return Position(change, sandbox, head, target, base, tree, nested, diff, policy, contract, policy_moved)


def config_of_base(project: Project, base: Commit, policy: "Config") -> "Config":
    try:
        return config_in(project, base.tree) or policy
    except Invalid:
        return policy


def base_of(project: Project, head: Commit, target: Commit) -> Commit:
    def find() -> Commit:
        if base := refs.merge_base(project.git, head.id, target.id):
            return base
        fix = "In a shallow clone, run `git fetch --unshallow`. Otherwise rebase the change's branch onto its target."
        raise Refusal("no-base", "The change and its target have no commit in common.", fix)

    return head if head == target else Commit(*project.remember(("base", head.id, target.id), find))
