"""What follows once a Land has moved its target. Every part is safe to run again after a kill."""

from collections.abc import Sequence
from pathlib import Path

from changeloop.change import closing, registry
from changeloop.change.record import LEAD, Change, Ending
from changeloop.contract import kinds
from changeloop.errors import Refusal
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.land import publish
from changeloop.land.follow_up import Reopening, follow_up_of
from changeloop.land.index_lock import IndexLock
from changeloop.sandbox import copies
from changeloop.store import files, ledger
from changeloop.store.journal import Journal, Plan
from changeloop.store.project import Project
from changeloop.store.trash import Trash


def finish(project: Project, plan: Plan) -> None:
    follow_up = follow_up_of(plan)
    try:
        for landed in follow_up.landed:
            _archive(project, landed, plan, follow_up.given_up)
        if follow_up.undone:
            _reopen(project, follow_up.undone, plan)
    except (Refusal, OSError) as error:
        message = f"The target has moved, but recording that failed: {error}"
        fix = "Fix the cause, then run `{command}`."
        raise Refusal("journal-open", message, fix, command="cl land --resume") from error
    if plan.checkout:
        for note in follow_up.notes:
            project.progress.tell(note)
    Journal.of_land(project).close()


def _archive(project: Project, landed: Ending, plan: Plan, given_up: Sequence[str]) -> None:
    change = registry.load(project, landed.change)
    if change.phase != "archived":
        change = closing.archive(project, change, landed)
    if change.adopted:
        _retire_adopted_copy(project, change, publish.checkout_in(project, plan) or project.home, given_up)
    try:
        closing.clear_away(project, change)
    except (Refusal, OSError) as error:
        fix = "`cl doctor --fix` tries again."
        project.progress.tell(f"The sandbox of {change.id} could not be removed: {error}. {fix}")


def _retire_adopted_copy(project: Project, change: Change, checkout: Path, given_up: Sequence[str]) -> None:
    folder = kinds.contract_folder(change.id)
    if not (checkout / folder).exists():
        return
    committed = trees.listing(Git(checkout), "HEAD", [f"{folder}/"])
    paths = [path for path in change.adopted if path in given_up and path not in committed]
    trash = Trash(project, change.id)
    with IndexLock(checkout) as lock, lock.editing() as git:
        index.forget(git, paths)
    for path in paths:
        if (checkout / path).is_file() and copies.digest_of(checkout / path) == change.adopted[path]:
            trash.take(checkout / path, path)
    files.remove_empty_folders(checkout, paths)
    if (checkout / folder).exists():
        reason = "it has changed since it was adopted"
        project.progress.tell(f"Your own {checkout / folder} stays, since {reason}. Those edits did not land.")
    else:
        project.progress.tell(f"Your own copy of {folder} was moved to {trash.folder}.")


def _reopen(project: Project, undone: Reopening, plan: Plan) -> None:
    change = registry.load(project, undone.change)
    if change.phase == "open":
        return
    if change.phase == "archived":
        project.refs.pin(f"landed/{change.id}", plan.new)
        ledger.append(project, "undo", change.id, commit=plan.new, undone=undone.commit)
        closing.set_aside(project, change)
        assert change.ending
        work = change.ending.work
        ending = Ending(work | {LEAD: work[LEAD]._replace(head=undone.head)})
        change = registry.save(project, change._replace(phase="opening", ending=ending, decisions=[], adopted={}))
    closing.reopen(project, change)
