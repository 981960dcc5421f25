"""Changes that build on other changes.

A child's base is one commit with its parent's work as that would land, so the child's diff is its own work alone. Land
merges just that diff, and only once the target has the parent.
"""

from collections.abc import Iterator

from changeloop.change import candidate, multirepo, registry
from changeloop.change.position import Position, position_of
from changeloop.change.record import LEAD, Borrowed, Change, Stacked
from changeloop.contract import kinds
from changeloop.errors import Error, Invalid, Refusal
from changeloop.git import refs, trees
from changeloop.git.refs import Commit
from changeloop.proof.findings import Finding
from changeloop.store.project import Project

_BASE_SUBJECT = "The base of a stacked change, with the work of "


def on_top_of(project: Project, parent: Change, child_id: str) -> Stacked:
    """A base with the parent's work as it is now."""
    if child_id in (parent.id, *ancestors(project, parent)):
        raise Invalid("usage", f"{child_id} cannot build on {parent.id}: that would be a circle.", "Choose another.")
    position = position_of(project, registry.load_open(project, parent.id))
    if parent.linked:
        message = f"{parent.id} spans several repositories, and a stack lies in one."
        raise Refusal("spans-repositories", message, "Land it first.")
    if parent.conflict:
        message, command = f"{parent.id} has conflicts that are not resolved.", f"cl change sync {parent.id}"
        raise Refusal("conflict", message, "Resolve them, and run `{command}` first.", command=command)
    tree = trees.edited(project.git, *_as_it_would_land(project, position))
    return _stacked(project, parent, position.base.id, tree)


def forked_from(project: Project, parent: Change, head: Commit) -> Stacked:
    """For a branch that left its parent's with git alone: a base with the work that the two share."""
    position = position_of(project, parent)
    fork = multirepo.base_of(project, head, position.head)
    if not refs.contains(project.git, fork.id, position.base.id) or parent.linked:
        message = f"That branch does not build on {position.sandbox.branch}."
        raise Invalid("usage", message, "Rebase it onto that, or open the change without a parent.")
    return _stacked(project, parent, position.base.id, fork.tree, fork.id)


def after_earlier_landing(
    project: Project, borrowed: Borrowed, target: str, head: Commit, tip: Commit
) -> Stacked | None:
    """A squash leaves no trace in the branch. From the merge base, taking landed work back would look like no edit."""
    base = multirepo.base_of(project, head, tip)
    for earlier in reversed(registry.all_changes(project)):
        is_from_here = earlier.borrowed and earlier.borrowed.branch == borrowed.branch and earlier.target == target
        if is_from_here and earlier.phase == "archived" and earlier.ending:
            work = earlier.ending.work[LEAD]
            if _has_landed(project, earlier.id, base.tree) or not refs.contains(project.git, head.id, work.head):
                return None
            project.progress.tell(f"The change begins where {earlier.id} ended, which landed from this branch.")
            return _stacked(project, earlier, earlier.ending.base, work.snapshot, work.head)
    return None


def _stacked(project: Project, parent: Change, parents_base: str, tree: str, *shared: str) -> Stacked:
    root = f"{parents_base}^" if parent.stacked else parents_base
    lineage = project.git.run("rev-parse", root, *shared).split()
    return Stacked(parent.id, refs.working_commit(project.git, tree, lineage, _BASE_SUBJECT + parent.id), tree)


def _has_landed(project: Project, change_id: str, tree: str) -> bool:
    return any(kinds.is_archive_of(change_id, name) for name in trees.children(project.git, tree, kinds.ARCHIVE))


def ancestors(project: Project, change: Change) -> list[str]:
    """Its parent first."""
    found: list[str] = []
    below: Change | None = change
    while below and below.stacked and below.stacked.parent not in found:
        found.append(below.stacked.parent)
        below = registry.find(project, below.stacked.parent)
    return found


def children(project: Project, change_id: str) -> list[Change]:
    return [each for each in registry.open_changes(project) if each.stacked and each.stacked.parent == change_id]


def open_parent(project: Project, change: Change) -> Change | None:
    parent = registry.find(project, change.stacked.parent) if change.stacked else None
    return parent if parent and parent.phase in ("opening", "open") else None


def owner_of(project: Project, branch: str) -> Change | None:
    """The change whose work is on that branch. Nothing may land there, since it leads nowhere once that has landed."""
    if branch.startswith("change/") and (named := registry.find(project, branch.removeprefix("change/"))):
        return named
    return next(
        (each for each in registry.open_changes(project) if each.borrowed and each.borrowed.branch == branch), None
    )


def refuse_dead_end(project: Project, change: Change) -> None:
    if owner := owner_of(project, change.target):
        target = change.target if owner.phase == "open" else owner.target
        message = f"{change.id} would land on the branch of the change {owner.id}, and so never reach {owner.target}."
        fix = "Move it with `{command}`."
        raise Refusal("target-is-a-change", message, fix, command=f"cl change sync {change.id} --target {target}")


def obstacle(project: Project, change: Change, onto: str) -> Error | None:
    """Why the change cannot land on that tree yet."""
    if not change.stacked:
        return None
    parent = change.stacked.parent
    if _has_landed(project, parent, onto):
        return None
    fix = f"Land {parent} first. `cl land --all` lands a stack in order."
    if not open_parent(project, change):
        alone = f"cl change sync {change.id} --target {change.target}"
        fix = f"Bring {change.target} up to date, or go on without {parent}: `{alone}`."
    return Error("parent-not-landed", f"{change.id} builds on {parent}, which {change.target} does not have.", fix)


def findings_of(project: Project, position: Position) -> Iterator[Finding]:
    change = position.change
    yield from _inherited_work(project, position)
    yield from _inherited_contracts(project, position)
    if not change.stacked:
        return
    name, parent = change.stacked.parent, registry.find(project, change.stacked.parent)
    if not parent or parent.phase == "abandoned":
        alone = f"cl change sync {change.id} --target {change.target}"
        fix = f"Take its work out from under this change with `{alone}`, or bring it back: `cl change restore {name}`."
        yield Finding("parent-abandoned", name, f"The change builds on {name}, which was abandoned.", fix)
    elif parent.phase == "open" and _has_moved(project, parent, change.stacked):
        message = f"{name} has changed since this change began to build on it."
        yield Finding("parent-moved", name, message, f"`cl change sync {change.id}` brings it along.", blocking=False)


def _has_moved(project: Project, parent: Change, stacked: Stacked) -> bool:
    try:
        now = position_of(project, parent)
    except Refusal:  # the parent's own status tells of that
        return False
    question = ("as a base", parent.id, now.base.tree, now.tree)
    tree = project.cache.remember(question, lambda: trees.edited(project.git, *_as_it_would_land(project, now)))
    return tree != stacked.tree


def _as_it_would_land(project: Project, parent: Position) -> tuple[str, dict[str, None]]:
    """A tree, and the contract's files to take out of it. Deltas that do not merge yet are left out."""
    try:
        tree, _, contract = candidate.build(project, parent, parent.base.tree)
    except Refusal:
        tree, contract = parent.tree, kinds.contract_folder(parent.change.id)
    return tree, dict.fromkeys(trees.listing(project.git, tree, [f"{contract}/"]))


def _inherited_work(project: Project, position: Position) -> Iterator[Finding]:
    """A reset, a lost record or `--from` can leave another change's work among a branch's own commits."""
    base, head = position.base.id, position.head.id
    if base == head or position.change.conflict or not position.repos:
        return
    search = (
        "rev-list",
        "-1",
        "--no-commit-header",
        "--format=%H %s",
        f"--grep=^{_BASE_SUBJECT}",
        f"{base}..{head}",
        "--",
    )
    if found := project.cache.remember(search, lambda: project.git.run(*search)):
        message = f"The branch {position.sandbox.branch} has the work of the change {found.split()[-1]} as its own."
        fix = f"Commit, and take that out with `git rebase --onto {base[:12]} {found[:12]}`."
        yield Finding("inherited-work", "", message, fix)


def _inherited_contracts(project: Project, position: Position) -> Iterator[Finding]:
    """Land drops the contract of a change that is archived by then. Any other would land as if it were open."""
    added = (path for path in position.work if path.startswith(f"{kinds.CHANGES}/") and not position.diff[path].old)
    for name in sorted({path.split("/")[2] for path in added}) if position.repos else ():
        if (other := registry.find(project, name)) and other.phase != "archived":
            message = f"The change contains the contract of {name}, and so probably its work, which has not landed."
            fix = f"Land {name} first. If that work is to be this change's own, delete {kinds.contract_folder(name)}."
            yield Finding("inherited-work", name, message, fix)
