"""The snapshots that a person has reviewed, kept so that later work can be compared with them."""

from typing import NamedTuple

from changeloop.change.position import Position
from changeloop.git import merge, refs, trees
from changeloop.store.project import Project


class Rebased(NamedTuple):
    tree: str
    conflicts: list[str]  # these files are as they were reviewed


def keep(project: Project, position: Position) -> None:
    """One ref holds every such snapshot of the change, and its base."""
    name = f"reviewed/{position.change.id}"
    with project.locks.hold("reviewed"):
        earlier = refs.resolve(project.git, f"refs/changeloop/{name}")
        base = refs.working_commit(project.git, position.base.tree, [earlier] if earlier else [])
        project.refs.pin(name, refs.working_commit(project.git, position.tree, [base]))


def on_present_base(project: Project, position: Position, snapshot: str, base: str) -> Rebased | None:
    """A snapshot as it would be after the syncs since. It is None if git no longer has it."""
    git, base = project.git, base or position.base.tree
    if not all(trees.exists(git, tree) for tree in (snapshot, base)):
        return None
    if base == position.base.tree:
        return Rebased(snapshot, [])
    tree, conflicts = merge.merge_trees(git, project.common, base=base, target=position.base.tree, change=snapshot)
    if conflicts:
        tree = trees.edited(git, tree, {**dict.fromkeys(conflicts), **trees.listing(git, snapshot, conflicts)})
    return Rebased(tree, conflicts)
