"""Health checks for what cl keeps: the journal, locks, records, sandboxes and the ledger."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from changeloop.change import closing, locating, multirepo, registry
from changeloop.change.branches import current_target
from changeloop.change.position import position_of
from changeloop.change.record import Change
from changeloop.contract.config import config_of_target, sandboxes_folder
from changeloop.errors import Refusal, listing
from changeloop.git import refs, worktrees
from changeloop.git.discovery import git_folder
from changeloop.land import take
from changeloop.land.index_lock import IndexLock
from changeloop.maintenance import link_health
from changeloop.maintenance.finding import Finding
from changeloop.sandbox import checkout, links
from changeloop.sandbox.worktree import Sandbox, own_git_folder
from changeloop.store import files, ledger, records
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Damaged
from changeloop.store.trash import Trash


def _journal_and_locks(project: Project) -> Iterator[Finding]:
    journal = Journal.of_land(project)
    with project.locks.if_free("land") as is_idle:
        if not is_idle:
            yield Finding("landing", "A Land is running.", "Let it end.", "warning")
            return
        try:
            if opened := journal.read():
                message = f"A Land of {listing(opened[0].changes)} was cut short."
                fix = "`cl land --resume` finishes it, and `cl land --abort` takes it back."
                yield Finding("journal-open", message, fix)
                return
        except Damaged as damage:
            fix = "`cl doctor --fix` moves it to the trash. Then read `git status`: the checkout may be half updated."
            yield Finding("journal-damaged", damage.message, fix, repair=partial(_discard, project, journal.path))
        yield from _index_locks(project)


def _index_locks(project: Project) -> Iterator[Finding]:
    for worktree in checkout.listed(project):
        lock, name = IndexLock(worktree.path), worktree.path.name
        with project.locks.if_free(f"change-{name}") as is_idle:
            if not is_idle or not lock.path.exists() or Journal.of_sync(project, name).is_open or name.startswith("_"):
                continue
            if lock.is_ours():
                fix = "`cl doctor --fix` removes it."
                yield Finding("stale-lock", f"A killed cl left {lock.path}.", fix, repair=lock.release)
            else:
                fix = "If no git is running, delete it."
                yield Finding("index-locked", f"Another program holds {lock.path}.", fix, "warning")


def _changes(project: Project) -> Iterator[Finding]:
    for path in sorted((project.state / "changes").glob("*.json")):
        try:
            change = registry.find(project, path.stem)
        except Damaged as damage:
            fix = "`cl doctor --fix` moves it to the trash, and makes a new one from the sandbox."
            yield Finding("record-damaged", damage.message, fix, repair=partial(_recreate_record, project, path))
            continue
        if change and change.phase in ("opening", "open"):
            yield from _open(project, change)
        elif change:
            yield from _closed(project, change)


def _open(project: Project, change: Change) -> Iterator[Finding]:
    try:
        position_of(project, registry.load_open(project, change.id))
    except Refusal as refusal:
        repairs: dict[str, Callable[[], object]] = {
            "sandbox-missing": partial(closing.restore, project, change.id),
            "take-open": partial(take.take, project, change.id, project.home),
            "sandbox-unlinked": partial(_relink_all, project, change),
        }
        yield Finding(refusal.code, refusal.message, refusal.fix, repair=repairs.get(refusal.code))


def _closed(project: Project, change: Change) -> Iterator[Finding]:
    sandbox = locating.sandbox_of(project, change)
    remains = sandbox.path.exists() or sandbox.path.with_name(f"_removing-{change.id}").exists()
    if remains and change.ending:
        message = f"The {change.phase} change {change.id} left its sandbox {sandbox.path} behind"
        if reason := closing.why_it_stays(project, change):
            fix = "Take what you need, then run `git worktree remove` on it."
            yield Finding("sandbox-kept", f"{message}, since {reason}.", fix, "warning")
        else:
            repair = partial(closing.clear_away, project, change)
            yield Finding("sandbox-kept", f"{message}.", "`cl doctor --fix` removes it.", "warning", repair)


def _relink_all(project: Project, change: Change) -> None:
    for member in multirepo.members_of(project, change):
        if member.sandbox.path.is_dir() and not own_git_folder(member.project, member.sandbox.path):
            closing.keep_last_snapshot(member)
            _relink(member.project, member.sandbox)
    project.progress.tell(f"If files are missing there, the last snapshot is at refs/changeloop/kept/{change.id}.")


def _recreate_record(project: Project, path: Path) -> None:
    _discard(project, path)
    target, tip = current_target(project, None)
    config = config_of_target(project, target, tip.tree)
    sandbox = sandboxes_folder(project, config) / path.stem
    if own_git_folder(project, sandbox):
        places = (str(sandbox), os.path.relpath(sandbox, project.home))
        linked = multirepo.links_of(project, config)
        registry.save(project, Change(path.stem, target, "", records.now(), "open", *places, linked=linked))
        project.progress.tell(f"{path.stem} is open again, to land on {target}. Its decisions must be made anew.")


def _relink(project: Project, sandbox: Sandbox) -> None:
    """Write the two pointers anew. No file of the sandbox is touched."""
    linked = git_folder(sandbox.path)
    if linked and linked.exists() and not linked.is_relative_to(project.common):
        fix = "Move it away, then run `cl change restore`."
        raise Refusal("sandbox-foreign", f"{sandbox.path} belongs to another repository.", fix)
    folder = worktrees.registration(project.common, sandbox.path)
    if not folder and links.relink_if_moved(project.common, sandbox.path):
        return
    if not folder:  # `git worktree prune` has forgotten it
        aside = sandbox.path.with_name("_relinking") / sandbox.change
        checkout.register(project, aside, sandbox.branch)
        folder = git_folder(aside)
        files.delete(aside.parent)
    assert folder
    links.relink(folder, sandbox.path)
    if not (folder / "index").exists():
        sandbox.git.run("read-tree", refs.resolve(project.git, sandbox.ref) or "HEAD")


def _ledger(project: Project) -> Iterator[Finding]:
    for fault in ledger.verify(project)[1]:
        fix = "Find out who changed the ledger. A break is never repaired: it is the evidence."
        yield Finding("ledger-broken", fault, fix)


def _discard(project: Project, path: Path) -> None:
    trash = Trash(project, "damaged")
    trash.take(path, path.name)
    project.progress.tell(f"{path} was moved to {trash.folder}.")


CHECKS = (link_health.check_links, _journal_and_locks, _changes, _ledger)
