"""A delivered change waits in a pull request until its archive appears upstream."""

import json

from changeloop.change import closing, registry
from changeloop.change.record import LEAD, Change, Ending
from changeloop.git import refs, trees
from changeloop.store.project import Project


def settled(project: Project, change: Change) -> Change:
    """The change, archived if what was last fetched of its target contains it. This asks no remote."""
    if not change.delivery or change.phase != "open":
        return change
    places = (f"refs/remotes/{change.delivery.remote}/{change.target}", refs.branch_ref(change.target))
    tips = refs.start_tips(project.git, *places)()
    for landed in reversed(change.delivery.landings):
        if any(_contains(project, tip.tree, landed) for tip in tips.values()):
            return _archived(project, change.id, landed)
    return change


def _archived(project: Project, change_id: str, landed: Ending) -> Change:
    with registry.turn(project, change_id):
        change = registry.load(project, change_id)
        if change.phase == "open":
            change = closing.archive(project, change, landed)
            closing.clear_away(project, change)
    return change


def _contains(project: Project, tree: str, landed: Ending) -> bool:
    """The archive's path is not enough: a namesake, or another delivery of this change, has the same."""
    proof = trees.read_file(project.git, tree, f"{landed.archive}/proof.json")
    try:
        return bool(proof and json.loads(proof)["snapshot"] == landed.work[LEAD].snapshot)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
