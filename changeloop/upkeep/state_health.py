"""Examining what cl keeps: the journal, locks, records, sandboxes and the ledger."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from changeloop.change import closing, register, strands
from changeloop.change.branches import current_target
from changeloop.change.position import position_of
from changeloop.change.register import Change
from changeloop.contract.config import config_of_target, sandboxes_folder
from changeloop.errors import Refusal, listing
from changeloop.git import refs, worktrees
from changeloop.git.discovery import git_folder
from changeloop.land.index_lock import IndexLock
from changeloop.sandbox import checkout
from changeloop.sandbox.worktree import Sandbox, own_git_folder
from changeloop.store import files, ledger, locks, records
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Damaged
from changeloop.store.trash import Trash
from changeloop.upkeep.diagnosis import Diagnosis


def _journal_and_locks(project: Project) -> Iterator[Diagnosis]:
    journal = Journal.of_land(project)
    with locks.if_free(project.lock_file("land")) as is_idle:
        if not is_idle:
            yield Diagnosis("landing", "A Land is running.", "Let it end.", "warning")
            return
        try:
            if opened := journal.read():
                message = f"A Land of {listing(opened[0].changes)} was cut short."
                yield Diagnosis(
                    "journal-open", message, "`cl land --resume` finishes it, and `cl land --abort` takes it back."
                )
                return
        except Damaged as damage:
            fix = "`cl doctor --fix` moves it to the trash. Then read `git status`: the checkout may be half updated."
            yield Diagnosis("journal-damaged", damage.message, fix, repair=partial(_discard, project, journal.path))
        yield from _index_locks(project)


def _index_locks(project: Project) -> Iterator[Diagnosis]:
    for worktree in checkout.listed(project):
        lock, name = IndexLock(worktree.path), worktree.path.name
        with locks.if_free(project.lock_file(f"change-{name}")) as is_idle:
            if not is_idle or not lock.path.exists() or Journal.of_sync(project, name).is_open or name.startswith("_"):
                continue
            if lock.is_ours():
                yield Diagnosis(
                    "stale-lock", f"A killed cl left {lock.path}.", "`cl doctor --fix` removes it.", repair=lock.release
                )
            else:
                yield Diagnosis(
                    "index-locked", f"Another program holds {lock.path}.", "If no git is running, delete it.", "warning"
                )


def _changes(project: Project) -> Iterator[Diagnosis]:
    for path in sorted((project.state / "changes").glob("*.json")):
        try:
            change = register.find(project, path.stem)
        except Damaged as damage:
            fix = "`cl doctor --fix` moves it to the trash, and makes a new one from the sandbox."
            yield Diagnosis("record-damaged", damage.message, fix, repair=partial(_record_anew, project, path))
            continue
        if change:
            yield from (_open if change.phase in ("opening", "open") else _closed)(project, change)


def _open(project: Project, change: Change) -> Iterator[Diagnosis]:
    try:
        position_of(project, register.load_open(project, change.id))
    except Refusal as refusal:
        repairs: dict[str, Callable[[], object]] = {
            "sandbox-missing": partial(closing.restore, project, change.id),
            "sandbox-unlinked": partial(_relink_all, project, change),
        }
        yield Diagnosis(refusal.code, refusal.message, refusal.fix, repair=repairs.get(refusal.code))


def _closed(project: Project, change: Change) -> Iterator[Diagnosis]:
    sandbox = register.sandbox_of(project, change)
    remains = sandbox.path.exists() or sandbox.path.with_name(f"_removing-{change.id}").exists()
    if remains and change.ending:
        message = f"The {change.phase} change {change.id} left its sandbox {sandbox.path} behind"
        if reason := closing.why_it_stays(project, change):
            fix = "Take what you need, then run `git worktree remove` on it."
            yield Diagnosis("sandbox-kept", f"{message}, since {reason}.", fix, "warning")
        else:
            repair = partial(closing.clear_away, project, change)
            yield Diagnosis("sandbox-kept", f"{message}.", "`cl doctor --fix` removes it.", "warning", repair)


def _relink_all(project: Project, change: Change) -> None:
    for member in strands.members_of(project, change):
        if member.sandbox.path.is_dir() and not own_git_folder(member.project, member.sandbox.path):
            closing.keep_last_snapshot(member)
            _relink(member.project, member.sandbox)
    project.tell(f"If files are missing there, the last snapshot is at refs/changeloop/kept/{change.id}.")


def _record_anew(project: Project, path: Path) -> None:
    _discard(project, path)
    target, tip = current_target(project, None)
    config = config_of_target(project, target, tip.tree)
    sandbox = sandboxes_folder(project, config) / path.stem
    if own_git_folder(project, sandbox):
        places = (str(sandbox), os.path.relpath(sandbox, project.home))
        register.save(
            project,
            Change(path.stem, target, "", records.now(), "open", *places, linked=strands.links_of(project, config)),
        )
        project.tell(f"{path.stem} is open again, to land on {target}. Its decisions must be made anew.")


def _relink(project: Project, sandbox: Sandbox) -> None:
    """Write the two pointers anew. No file of the sandbox is touched."""
    linked = git_folder(sandbox.path)
    if linked and linked.exists() and not linked.is_relative_to(project.common):
        raise Refusal(
            "sandbox-foreign",
            f"{sandbox.path} belongs to another repository.",
            "Move it away, then run `cl change restore`.",
        )
    folder = worktrees.registration(project.common, sandbox.path) or (linked if linked and linked.exists() else None)
    if not folder:  # `git worktree prune` has forgotten it
        aside = sandbox.path.with_name("_relinking") / sandbox.change
        checkout.register(project, aside, sandbox.branch)
        folder = git_folder(aside)
        files.delete(aside.parent)
    assert folder
    files.write_atomically(sandbox.path / ".git", os.fsencode(f"gitdir: {folder}\n"))
    files.write_atomically(folder / "gitdir", os.fsencode(f"{sandbox.path / '.git'}\n"))
    if not (folder / "index").exists():
        sandbox.git.run("read-tree", refs.resolve(project.git, sandbox.ref) or "HEAD")


def _ledger(project: Project) -> Iterator[Diagnosis]:
    for fault in ledger.verify(project)[1]:
        yield Diagnosis(
            "ledger-broken", fault, "Find out who changed the ledger. A break is never repaired: it is the evidence."
        )


def _discard(project: Project, path: Path) -> None:
    trash = Trash(project, "damaged")
    trash.take(path, path.name)
    project.tell(f"{path} was moved to {trash.folder}.")


EXAMINATIONS = (_journal_and_locks, _changes, _ledger)
