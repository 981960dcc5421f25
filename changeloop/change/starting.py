"""Where a new change starts, and on what it builds. Nothing is changed yet."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change import borrowing, multirepo, registry, stacks
from changeloop.change.branches import current_target
from changeloop.change.record import Borrowed, Change, Stacked
from changeloop.contract.config import config_of_target
from changeloop.contract.schema import Config
from changeloop.errors import Invalid
from changeloop.git import refs
from changeloop.git.refs import Commit
from changeloop.store.project import Project


class Request(NamedTuple):
    id: str
    why: str = ""
    capabilities: Sequence[str] = ()
    target: str | None = None
    source: str | None = None
    parent: str | None = None
    here: bool = False
    kept: bool = False


class Start(NamedTuple):
    target: str
    tip: Commit  # the target's
    config: Config
    head: Commit  # of the change's branch
    stacked: Stacked | None = None
    borrowed: Borrowed | None = None


def start_of(project: Project, request: Request) -> Start:
    target, tip, parent = _destination(project, request)
    config = config_of_target(project, target, tip.tree)
    borrowed = borrowing.this_worktree(project, request.id, target, config) if request.here else None
    if source := borrowed.branch if borrowed else request.source:
        head = _commit_of(project, source)
        multirepo.base_of(project, head, tip)
        stacked = stacks.forked_from(project, parent, head) if parent else None
        if borrowed and not parent:
            stacked = stacks.after_earlier_landing(project, borrowed, target, head, tip)
        return Start(target, tip, config, head, stacked, borrowed)
    if parent:
        stacked = stacks.on_top_of(project, parent, request.id)
        return Start(target, tip, config, Commit(stacked.base, stacked.tree), stacked)
    return Start(target, tip, config, tip)


def _destination(project: Project, request: Request) -> tuple[str, Commit, Change | None]:
    """A target that is the branch of another change means that change as the parent."""
    parent = registry.load_open(project, request.parent) if request.parent else None
    usual = refs.current_branch(project.git) if request.here else None
    target, tip = current_target(project, request.target or (parent.target if parent else usual))
    if (owner := stacks.owner_of(project, target)) and not parent:
        parent = registry.load_open(project, owner.id)
        project.progress.tell(f"{target} belongs to the change {parent.id}, which is taken as the parent.")
        target, tip = current_target(project, parent.target)
    if parent and target != parent.target:
        raise Invalid(
            "usage", f"A child of {parent.id} lands where that does, on {parent.target}.", "Leave `--target` out."
        )
    return target, tip, parent


def _commit_of(project: Project, source: str) -> Commit:
    if commit := refs.tip(project.git, refs.branch_ref(source)) or refs.commit_at(project.git_here, source):
        return commit
    raise Invalid("unknown-ref", f"`{source}` is not a branch or a commit.", "Give `--from` one that `git log` knows.")
