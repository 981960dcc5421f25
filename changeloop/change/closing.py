"""Putting a change away, whether it landed or was given up, and bringing it back."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from shlex import quote

from changeloop.change import borrowing, describe, locating, multirepo, opening, registry
from changeloop.change.answers import ChangeStatus
from changeloop.change.multirepo import Member
from changeloop.change.record import LEAD, Change, Ending, Work
from changeloop.errors import Refusal
from changeloop.git import refs, trees
from changeloop.git.merge import merge_trees
from changeloop.sandbox import own_work, removal, snapshot
from changeloop.store import files, ledger
from changeloop.store import work as notes
from changeloop.store.journal import Journal, being_landed
from changeloop.store.project import Project
from changeloop.store.trash import Trash, trash_root


def abandon(project: Project, change_id: str | None) -> ChangeStatus:
    name = registry.load(project, change_id).id
    with project.locks.hold("land", "Waiting for a Land."), registry.turn(project, name):
        change = _load_with_its_sandbox(project, name)
        if name in being_landed(project) or Journal.of_sync(project, name).is_open or change.taking:
            message = f"A Land, sync or take of {name} was cut short."
            raise Refusal("journal-open", message, "`{command}` shows how to finish it.", command=f"cl status {name}")
        if change.phase != "abandoned":
            ending = _keep_latest(project, registry.load_open(project, name))
            ledger.append(project, "abandon", name)
            change = registry.update(project, name, lambda now: now._replace(phase="abandoned", ending=ending))
        kept = f"refs/changeloop/kept/{name}"
        project.progress.tell(f"Its work is kept at {kept}. `cl change restore {name}` brings it back.")
        clear_away(project, change)
    return describe.closed(change)


def restore(project: Project, change_id: str | None) -> ChangeStatus:
    """Bring back an abandoned change, or the last snapshot of one whose sandbox was deleted."""
    name = registry.load(project, change_id).id
    with registry.turn(project, name):
        change = _load_with_its_sandbox(project, name)
        if change.phase == "archived" or (change.phase == "opening" and not change.ending):
            registry.load_open(project, name)
        if change.phase == "abandoned" and _is_as_left(project, change):
            change = registry.save(project, change._replace(phase="open", ending=None, delivery=None))
            ledger.append(project, "restore", name)
        missing = [member for member in multirepo.members_of(project, change) if not member.sandbox.path.exists()]
        if change.phase != "opening":  # git itself locks a worktree while it makes it
            _refuse_locked(missing)
        if change.phase == "open" and missing:
            if missing[0].name == LEAD and not change.borrowed:
                locating.refuse_if_astray(project, change, missing[0].sandbox.path)
            change = change._replace(ending=_keep_latest(project, change))
        if change.ending:
            change = reopen(project, change)
            ledger.append(project, "restore", name)
    return opening.answer_when_ready(project, change)


def archive(project: Project, change: Change, landed: Ending) -> Change:
    """Record that a change has landed."""
    assert landed.answer
    project.refs.pin(f"landed/{change.id}", landed.commit)
    for member in multirepo.members_of(project, change):
        keep(member, landed.work[member.name].head, landed.work[member.name].snapshot)
    ledger.append(project, "land", change.id, commit=landed.commit, target=change.target, risk=landed.answer.risk)
    return registry.update(project, change.id, lambda now: now._replace(phase="archived", ending=landed, delivery=None))


def why_it_stays(project: Project, change: Change) -> str | None:
    assert change.ending
    members, work = multirepo.members_of(project, change), change.ending.work
    if stacked := [other.id for other in registry.open_changes(project) if other.target == members[0].sandbox.branch]:
        return f"{stacked[0]} lands on its branch"
    for member in members:
        if reason := removal.why_it_stays(member.project, member.sandbox, work[member.name].snapshot):
            return reason
    return None


def clear_away(project: Project, change: Change) -> None:
    """Remove a closed change's sandboxes and branches, if they contain nothing more than was kept."""
    assert change.ending
    if change.borrowed:
        files.delete(notes.folder(project, change.id))
        project.refs.drop(*_pins(change))
        project.progress.tell(
            f"The worktree {change.borrowed.path} and its branch stay as they are: cl did not make them."
        )
        return
    lead, *linked = multirepo.members_of(project, change)
    if reason := why_it_stays(project, change):
        fix = "`cl doctor --fix` removes it once that is over."
        project.progress.tell(f"The sandbox {lead.sandbox.path} is kept, since {reason}. {fix}")
        return
    given = own_work.provided(project, lead.sandbox)
    for member in linked:
        _remove(project, change, member, given.below(member.prefix))
    if linked and [path.name for path in (lead.sandbox.path / multirepo.MOUNT).glob("*")] == [".gitignore"]:
        files.delete(lead.sandbox.path / multirepo.MOUNT)
    _remove(project, change, lead, given)


def refuse_if_locked(project: Project, change: Change) -> None:
    _refuse_locked(multirepo.members_of(project, change))


def promised_trash(change: Change) -> list[str]:
    """The folders of the trash that `cl change restore` brings back."""
    if change.phase == "archived" or not change.ending:
        return []
    return [name for work in change.ending.work.values() for name in work.trash_folders]


def set_aside(project: Project, change: Change) -> None:
    """Make way for a sandbox on another commit. One that was kept goes to the trash, and its branch under a ref."""
    refuse_if_locked(project, change)
    for member in multirepo.members_of(project, change):
        if tip := refs.tip(member.project.git, member.sandbox.ref):
            keep(member, tip.id, tip.tree)
        opening.clear_half_made(member.project, member.sandbox)
        member.project.refs.drop(member.sandbox.ref)


def reopen(project: Project, change: Change) -> Change:
    """Make each sandbox anew from what was kept, unless it never went away. Safe to run again after a kill."""
    change = change._replace(borrowed=None)  # it gets a sandbox of cl's own
    assert change.ending
    after_setup = []
    for member in multirepo.members_of(project, change):
        if change.phase == "opening" or not member.sandbox.path.exists():
            registry.save(project, change._replace(phase="opening"))
            work = change.ending.work[member.name]
            opening.clear_half_made(member.project, member.sandbox)
            tip = refs.tip(member.project.git, member.sandbox.ref)
            opening.build(member, tip.id if tip else work.head, work.snapshot)
            for folder in _trash_folders(project, member, work):
                _bring_back(folder, member.sandbox.path, (removal.MODULES, removal.STAGED, removal.AFTER_SETUP))
                if (folder / removal.AFTER_SETUP).is_dir():
                    after_setup.append((folder / removal.AFTER_SETUP, member.sandbox.path))
    reopened = change._replace(phase="open", ending=None, delivery=None)
    if after_setup:
        # Setup goes first: it could overwrite these files, or take their folder for one that it has finished.
        with suppress(Refusal):  # the command's own answer tells of a failure
            opening.answer_when_ready(project, reopened)
        for folder, sandbox in after_setup:
            _bring_back(folder, sandbox)
    return registry.save(project, reopened)


def _load_with_its_sandbox(project: Project, change_id: str) -> Change:
    """A sandbox that has only moved must not be taken for a deleted one."""
    change = registry.load(project, change_id)
    path = locating.search_sandbox(project, change).path
    if path.exists() and str(path) != change.place:
        return registry.note_move(project, change_id, path)
    return change


def _is_as_left(project: Project, change: Change) -> bool:
    """Whether the worktree that it had borrowed still has its work, and nothing else."""
    with suppress(Refusal):
        if change.ending and borrowing.is_free(project, change):
            sandbox = locating.sandbox_of(project, change._replace(phase="open"))
            return snapshot.take(project, sandbox).tree == change.ending.work[LEAD].snapshot
    return False


def _refuse_locked(members: Sequence[Member]) -> None:
    for member in members:
        if locked := removal.locked_within(member.project, member.sandbox):
            message = f"The worktree {locked} is locked, and this would replace it. Nothing has moved."
            command = f"git -C {quote(str(member.project.home))} worktree unlock {quote(str(locked))}"
            fix = "If it may go, run `{command}`, then run this again."
            raise Refusal("sandbox-locked", message, fix, command=command)


def _remove(project: Project, change: Change, member: Member, given: own_work.Provided) -> None:
    assert change.ending
    work = change.ending.work[member.name]
    tip = refs.tip(member.project.git, member.sandbox.ref)
    if tip and tip.id != work.head:
        keep(member, tip.id, work.snapshot)
    # The folder is on record before a file goes there, so that no kill can make `restore` overlook it.
    trash = Trash(project, change.id)
    _note_work(project, change, member, work._replace(trash=[*work.trash_folders, trash.folder.name]))
    trash.folder.mkdir(parents=True)
    removal.remove(member.project, member.sandbox, work.snapshot, given, trash)
    if os.listdir(trash.folder):
        project.progress.tell(f"What git did not keep of the sandbox of {change.id} was moved to {trash.folder}.")
    else:
        _note_work(project, change, member, work)
        trash.folder.rmdir()
    member.project.refs.drop(member.sandbox.ref, *_pins(change))


def _pins(change: Change) -> list[str]:
    return [f"refs/changeloop/{kind}/{change.id}" for kind in ("snapshots", "seen")]


def _note_work(project: Project, change: Change, member: Member, work: Work) -> None:
    assert change.ending
    change.ending.work[member.name] = work
    registry.update(project, change.id, lambda now: now._replace(ending=change.ending))


def keep_last_snapshot(member: Member) -> str | None:
    """Put the last snapshot that was taken under the change's ref, before anything can replace it."""
    git = member.project.git
    tree = refs.resolve(git, f"refs/changeloop/{snapshot.pin_name(member.sandbox)}")
    if tree:
        keep(member, _head_at_last_snapshot(member), tree)
    return tree


def _keep_latest(project: Project, change: Change) -> Ending:
    work = {}
    for member in multirepo.members_of(project, change):
        tip = refs.tip(member.project.git, member.sandbox.ref)
        if tip and member.sandbox.path.exists():
            head, tree = tip.id, snapshot.take(member.project, member.sandbox).tree
        else:
            head, tree = _last_known(member, tip)
        work[member.name] = Work(head, tree)
        keep(member, head, tree)
    return Ending(work)


def _last_known(member: Member, tip: refs.Commit | None) -> tuple[str, str]:
    """The last snapshot is an edit of the head that it was taken at. On another commit it would undo work."""
    project = member.project
    tree, seen = keep_last_snapshot(member), _head_at_last_snapshot(member)
    then = refs.commit_at(project.git, seen) if seen else None
    now = tip or then or multirepo.tip_of(project, member.branch)
    if tree and then:
        merged, conflicts = merge_trees(project.git, project.common, base=then.tree, target=now.tree, change=tree)
        if not conflicts:
            return now.id, merged
    kept = f"refs/changeloop/kept/{member.sandbox.change}"
    project.progress.tell(f"The last snapshot does not fit the branch. It is below {kept}.")
    return now.id, now.tree


def _head_at_last_snapshot(member: Member) -> str | None:
    head: str | None = notes.recall(member.project, member.sandbox.change, "head").get("id")
    return head if head and trees.exists(member.project.git, head) else None


def keep(member: Member, head: str | None, snapshot: str) -> None:
    """Put a snapshot and the commits below it under a ref, along with all that the ref kept before."""
    project, name = member.project, member.sandbox.change
    parents = filter(None, (head, refs.resolve(project.git, f"refs/changeloop/kept/{name}")))
    commit = refs.working_commit(project.git, snapshot, list(parents), f"Last snapshot of {name}")
    project.refs.pin(f"kept/{name}", commit)


def _trash_folders(project: Project, member: Member, work: Work) -> list[Path]:
    folders = []
    for name in work.trash_folders:
        places = (trash_root(owner) / name for owner in (project, member.project))
        if folder := next(filter(Path.is_dir, places), None):
            folders.append(folder)
        else:
            change_id, gone = member.sandbox.change, trash_root(project) / name
            project.progress.tell(f"The ignored files of {change_id} cannot come back: {gone} has been deleted.")
    return folders


def _bring_back(kept: Path, folder: Path, left_out: Sequence[str] = ()) -> None:
    """Replace whatever is in the way, since the sandbox was made anew a moment ago. No link is followed."""
    for source in kept.iterdir():
        place = folder / source.name
        if source.name in left_out:
            continue
        if not trees.is_plain_folder(source):
            files.delete(place)
            shutil.copy2(source, place, follow_symlinks=False)
            continue
        if not trees.is_plain_folder(place) or (source / ".git").is_dir():
            files.delete(place)
            place.mkdir()
        _bring_back(source, place)
        shutil.copymode(source, place)
