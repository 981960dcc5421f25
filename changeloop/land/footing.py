"""Where a sync is to put a change, if that is more than merging its target in: on its parent, or on another target."""

from typing import NamedTuple

from changeloop.change import multirepo, registry, stacks
from changeloop.change.branches import current_target
from changeloop.change.position import Position
from changeloop.change.record import Footing
from changeloop.contract.config import config_of_target
from changeloop.errors import Invalid, Refusal
from changeloop.git.refs import Commit
from changeloop.store.project import Project


class Move(NamedTuple):
    footing: Footing
    base: Commit


def wanted(project: Project, position: Position, branch: str | None) -> Move | None:
    """None where the change stays on its target, or on its parent as that was."""
    change = position.change
    parent, target = stacks.open_parent(project, change), change.target
    if branch:
        target, tip = current_target(project, branch)
        if parent := stacks.owner_of(project, target):
            registry.load_open(project, parent.id)
        elif target == position.sandbox.branch:
            raise Invalid("usage", f"{target} is the change's own branch.", "Name the branch that it is to land on.")
        else:
            config_of_target(project, target, tip.tree)
    elif change.stacked and not parent and (error := stacks.obstacle(project, change, position.target.tree)):
        raise Refusal(error.code, error.message, error.fix)
    if not change.stacked and not parent and target == change.target:
        return None
    if change.linked:
        raise Refusal("spans-repositories", f"{change.id} spans several repositories.", "Open a new change there.")
    if not parent:
        return Move(Footing(target), multirepo.tip_of(project, target))
    stacked = stacks.on_top_of(project, parent, change.id)
    if change.stacked and (parent.id, parent.target, stacked.tree) == (
        change.stacked.parent,
        change.target,
        change.stacked.tree,
    ):
        return None
    return Move(Footing(parent.target, stacked), Commit(stacked.base, stacked.tree))
