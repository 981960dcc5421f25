"""Putting a change away, whether it landed or was given up, and bringing it back.

A closed change's `ending` has the head and the last snapshot of each of its repositories, under `work`.
"""

import shutil
from pathlib import Path

from changeloop.change import answer, opening, register, strands
from changeloop.change.register import Change
from changeloop.change.strands import Member
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.merge import merge_trees
from changeloop.sandbox import removal, snapshot
from changeloop.store import files, ledger
from changeloop.store import work as notes
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import trash_root


def abandon(project: Project, change_id: str | None) -> Json:
    name = register.load(project, change_id).id
    with project.lock("land", "a Land"), register.turn(project, name):
        change = register.load(project, name)
        if name in being_landed(project) or Journal.of_sync(project, name).is_open:
            message = f"A Land or sync of {name} was cut short."
            raise Refusal("journal-open", message, f"`cl status {name}` shows how to finish it.")
        if change.phase != "abandoned":
            ending = {"work": _keep_latest(project, register.load_open(project, name))}
            ledger.append(project, "abandon", name)
            change = register.update(project, name, lambda now: now._replace(phase="abandoned", ending=ending))
        project.tell(f"Its work is kept at refs/changeloop/kept/{name}. `cl change restore {name}` brings it back.")
        clear_away(project, change)
    return answer.of_closed(change)


def restore(project: Project, change_id: str | None) -> Json:
    """Bring back an abandoned change, or the last snapshot of one whose sandbox was deleted."""
    name = register.load(project, change_id).id
    with register.turn(project, name):
        change = register.load(project, name)
        if change.phase == "archived" or (change.phase == "opening" and not change.ending):
            register.load_open(project, name)
        if change.phase == "open" and not all(
            member.sandbox.path.exists() for member in strands.members_of(project, change)
        ):
            change = change._replace(ending={"work": _keep_latest(project, change)})
        if change.ending:
            change = reopen(project, change)
            ledger.append(project, "restore", name)
    return opening.answer_when_ready(project, change)


def archive(project: Project, change: Change, landed: Json) -> Change:
    """Record that a change has landed."""
    project.pin(f"landed/{change.id}", landed["commit"])
    for member in strands.members_of(project, change):
        _keep(member, **landed["work"][member.name])
    ledger.append(
        project, "land", change.id, commit=landed["commit"], target=change.target, risk=landed["answer"]["risk"]
    )
    return register.update(project, change.id, lambda now: now._replace(phase="archived", ending=landed, delivery=None))


def why_it_stays(project: Project, change: Change) -> str | None:
    assert change.ending
    members, work = strands.members_of(project, change), change.ending["work"]
    if stacked := [other.id for other in register.open_changes(project) if other.target == members[0].sandbox.branch]:
        return f"{stacked[0]} lands on its branch"
    return next(
        filter(None, (removal.why_it_stays(m.project, m.sandbox, work[m.name]["snapshot"]) for m in members)), None
    )


def clear_away(project: Project, change: Change) -> None:
    """Remove a closed change's sandboxes and branches, where they hold nothing more than was kept."""
    assert change.ending
    lead, *linked = strands.members_of(project, change)
    if reason := why_it_stays(project, change):
        project.tell(
            f"The sandbox {lead.sandbox.path} is kept, since {reason}. `cl doctor --fix` removes it once that is over."
        )
        return
    for member in linked:
        _remove(project, change, member)
    if linked and [path.name for path in (lead.sandbox.path / strands.MOUNT).glob("*")] == [".gitignore"]:
        files.delete(lead.sandbox.path / strands.MOUNT)
    _remove(project, change, lead)


def set_aside(project: Project, change: Change) -> None:
    """Make way for a sandbox on another commit. One that was kept goes to the trash, and its branch under a ref."""
    for member in strands.members_of(project, change):
        if tip := refs.tip(member.project.git, member.sandbox.ref):
            _keep(member, tip.id, tip.tree)
        opening.clear_half_made(member.project, member.sandbox)
        member.project.drop_own_refs(member.sandbox.ref)


def reopen(project: Project, change: Change) -> Change:
    """Make each sandbox anew from what was kept, unless it never went away. Safe to run again after a kill."""
    assert change.ending
    for member in strands.members_of(project, change):
        if change.phase == "opening" or not member.sandbox.path.exists():
            register.save(project, change._replace(phase="opening"))
            work = change.ending["work"][member.name]
            opening.clear_half_made(member.project, member.sandbox)
            tip = refs.tip(member.project.git, member.sandbox.ref)
            opening.build(member, tip.id if tip else work["head"], work["snapshot"])
            if "trash" in work:
                _bring_back(trash_root(member.project) / work["trash"], member.sandbox.path)
    return register.save(project, change._replace(phase="open", ending=None, delivery=None))


def _remove(project: Project, change: Change, member: Member) -> None:
    assert change.ending
    work = change.ending["work"][member.name]
    tip = refs.tip(member.project.git, member.sandbox.ref)
    if tip and tip.id != work["head"]:
        _keep(member, tip.id, work["snapshot"])
    if trash := removal.remove(member.project, member.sandbox, work["snapshot"]):
        project.tell(f"What git did not hold of the sandbox of {change.id} was moved to {trash}.")
        work["trash"] = trash.name
        register.update(project, change.id, lambda now: now._replace(ending=change.ending))
    member.project.drop_own_refs(
        member.sandbox.ref, *(f"refs/changeloop/{kind}/{change.id}" for kind in ("snapshots", "seen"))
    )


def keep_last_snapshot(member: Member) -> str | None:
    """Put the last snapshot that was taken under the change's ref, before anything can replace it."""
    git = member.project.git
    tree = refs.resolve(git, f"refs/changeloop/{snapshot.pin_name(member.sandbox)}")
    if tree:
        _keep(member, _head_at_last_snapshot(member), tree)
    return tree


def _keep_latest(project: Project, change: Change) -> Json:
    work = {}
    for member in strands.members_of(project, change):
        tip = refs.tip(member.project.git, member.sandbox.ref)
        if tip and member.sandbox.path.exists():
            head, tree = tip.id, snapshot.take(member.project, member.sandbox).tree
        else:
            head, tree = _last_known(member, tip)
        work[member.name] = {"head": head, "snapshot": tree}
        _keep(member, head, tree)
    return work


def _last_known(member: Member, tip: refs.Commit | None) -> tuple[str, str]:
    """The last snapshot is an edit of the head that it was taken at. On another commit it would undo work."""
    project = member.project
    tree, seen = keep_last_snapshot(member), _head_at_last_snapshot(member)
    then = refs.commit_at(project.git, seen) if seen else None
    now = tip or then or strands.tip_of(project, member.branch)
    if tree and then:
        merged, conflicts = merge_trees(project.git, project.common, base=then.tree, target=now.tree, change=tree)
        if not conflicts:
            return now.id, merged
    project.tell(
        f"The last snapshot does not fit the branch. It is below refs/changeloop/kept/{member.sandbox.change}."
    )
    return now.id, now.tree


def _head_at_last_snapshot(member: Member) -> str | None:
    head: str | None = notes.recall(member.project, member.sandbox.change, "head").get("id")
    return head if head and trees.exists(member.project.git, head) else None


def _keep(member: Member, head: str | None, snapshot: str) -> None:
    """Put a snapshot and the commits below it under a ref, along with all that the ref held before."""
    project, name = member.project, member.sandbox.change
    parents = filter(None, (head, refs.resolve(project.git, f"refs/changeloop/kept/{name}")))
    project.pin(f"kept/{name}", refs.working_commit(project.git, snapshot, list(parents), f"Last snapshot of {name}"))


def _bring_back(trash: Path, sandbox: Path) -> None:
    if trash.is_dir():
        shutil.copytree(
            trash,
            sandbox,
            symlinks=True,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns(removal.MODULES, removal.STAGED),
        )
