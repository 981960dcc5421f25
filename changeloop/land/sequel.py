"""What follows once a Land has moved its target. Every part is safe to run again after a kill."""

from pathlib import Path

from changeloop.change import closing, register
from changeloop.change.register import Change
from changeloop.contract import kinds
from changeloop.errors import Refusal
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.land import publish
from changeloop.land.index_lock import IndexLock
from changeloop.sandbox import copies
from changeloop.store import files, ledger
from changeloop.store.journal import Journal, Plan
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import Trash


def finish(project: Project, plan: Plan) -> None:
    try:
        for landed in plan.sequel.get("landed", ()):
            _archive(project, landed, plan)
        if undone := plan.sequel.get("undone"):
            _reopen(project, undone, plan)
    except (Refusal, OSError) as error:
        message = f"The target has moved, but recording that failed: {error}"
        raise Refusal("journal-open", message, "Mend the cause, then run `cl land --resume`.") from error
    for note in plan.sequel.get("notes", ()) if plan.checkout else ():
        project.tell(note)
    Journal.of_land(project).close()


def _archive(project: Project, landed: Json, plan: Plan) -> None:
    change = register.load(project, landed["change"])
    if change.phase != "archived":
        change = closing.archive(project, change, landed)
    if change.adopted:
        _retire_adopted_copy(
            project, change, publish.checkout_in(project, plan) or project.home, plan.sequel["given_up"]
        )
    try:
        closing.clear_away(project, change)
    except (Refusal, OSError) as error:
        project.tell(f"The sandbox of {change.id} could not be removed: {error}. `cl doctor --fix` tries again.")


def _retire_adopted_copy(project: Project, change: Change, checkout: Path, given_up: list[str]) -> None:
    folder = kinds.contract_folder(change.id)
    if not (checkout / folder).exists():
        return
    committed = trees.listing(Git(checkout), "HEAD", [f"{folder}/"])
    paths = [path for path in change.adopted if path in given_up and path not in committed]
    trash, lock = Trash(project, change.id), IndexLock(checkout)
    lock.take()
    try:
        with lock.editing() as git:
            index.forget(git, paths)
    finally:
        lock.release()
    for path in paths:
        if (checkout / path).is_file() and copies.digest_of(checkout / path) == change.adopted[path]:
            trash.take(checkout / path, path)
    files.remove_empty_folders(checkout, paths)
    if (checkout / folder).exists():
        project.tell(
            f"Your own {checkout / folder} stays, since it has changed since it was adopted. Those edits did not land."
        )
    else:
        project.tell(f"Your own copy of {folder} was moved to {trash.folder}.")


def _reopen(project: Project, undone: Json, plan: Plan) -> None:
    change = register.load(project, undone["change"])
    if change.phase == "open":
        return
    if change.phase == "archived":
        project.pin(f"landed/{change.id}", plan.new)
        ledger.append(project, "undo", change.id, commit=plan.new, undone=undone["commit"])
        closing.set_aside(project, change)
        work = (change.ending or {})["work"]
        ending = {"work": work | {"": work[""] | {"head": undone["head"]}}}
        change = register.save(project, change._replace(phase="opening", ending=ending, decisions=[], adopted={}))
    closing.reopen(project, change)
