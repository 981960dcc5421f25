"""A delivered change waits in a pull request until its archive appears upstream."""

from changeloop.change import register
from changeloop.change.register import Change
from changeloop.git import refs, trees
from changeloop.store.project import Project


def settled(project: Project, change: Change) -> Change:
    """The change, archived if what was last fetched of its target holds it. This asks no remote."""
    if not change.delivery or change.phase != "open":
        return change
    landed = change.delivery["landed"]
    places = (f"refs/remotes/{change.delivery['remote']}/{change.target}", refs.branch_ref(change.target))
    tips = refs.start_tips(project.git, *places)()
    if not any(trees.ids_at(project.git, tip.tree, change.delivery["archives"]) for tip in tips.values()):
        return change
    from changeloop.change import closing

    with register.turn(project, change.id):
        change = register.load(project, change.id)
        if change.phase == "open":
            change = closing.archive(project, change, landed)
            closing.clear_away(project, change)
    return change
