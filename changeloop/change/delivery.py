"""A delivered change waits in a pull request until its archive appears upstream."""

import json

from changeloop.change import register
from changeloop.change.register import Change
from changeloop.git import refs, trees
from changeloop.store.project import Project
from changeloop.store.records import Json


def settled(project: Project, change: Change) -> Change:
    """The change, archived if what was last fetched of its target holds it. This asks no remote."""
    if not change.delivery or change.phase != "open":
        return change
    places = (f"refs/remotes/{change.delivery['remote']}/{change.target}", refs.branch_ref(change.target))
    tips = refs.start_tips(project.git, *places)()
    newest_first = reversed(change.delivery["landings"])
    landed = next(
        (each for each in newest_first if any(_holds(project, tip.tree, each) for tip in tips.values())), None
    )
    if not landed:
        return change
    from changeloop.change import closing

    with register.turn(project, change.id):
        change = register.load(project, change.id)
        if change.phase == "open":
            change = closing.archive(project, change, landed)
            closing.clear_away(project, change)
    return change


def _holds(project: Project, tree: str, landed: Json) -> bool:
    """The archive's path is not enough: a namesake, or another delivery of this change, has the same."""
    proof = trees.read_file(project.git, tree, f"{landed['archive']}/proof.json")
    try:
        return bool(proof and json.loads(proof)["snapshot"] == landed["work"][""]["snapshot"])
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
