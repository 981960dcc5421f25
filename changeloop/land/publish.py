"""Moving a branch and its checkout together, under a journal.

The order is: journal, index lock, files and index, ref. The ref is the commit point. A failure before it rolls back,
and after a kill `resume` goes forward and `abort` goes back. The caller does the sequel, and closes the journal last.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from changeloop.errors import Refusal, listing
from changeloop.git import operations, refs, trees
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git, GitError
from changeloop.land import working_files
from changeloop.land.index_lock import IndexLock
from changeloop.sandbox import checkout as checkouts
from changeloop.store.journal import Journal, Plan, Step
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import Trash


class Moved(Refusal):
    def __init__(self, ref: str) -> None:
        super().__init__("target-moved", f"{_short(ref)} keeps moving.", "Run this again when it is quiet.")


def checkout_of(project: Project, ref: str) -> Path | None:
    """Where a branch is checked out. Refuses while the user is in the middle of something on it."""
    holders = []
    for worktree in checkouts.listed(project):
        folder = git_folder(worktree.path) or worktree.path
        if operation := operations.on_branch(folder, ref) or (worktree.branch == ref and operations.on_head(folder)):
            message = f"A git {operation} of {_short(ref)} is under way in {worktree.path}."
            raise Refusal("target-busy", message, "Finish or abort it there, then run this again.")
        holders += [worktree.path] if worktree.branch == ref else []
    if len(holders) > 1:
        message = f"{_short(ref)} is checked out in several places: {listing(map(str, holders))}."
        raise Refusal("target-busy", message, "Switch all but one of them to another branch.")
    return holders[0] if holders else None


def plan_for(project: Project, ref: str, old: str, new: str, changes: Sequence[str], sequel: Json) -> Plan:
    checkout = checkout_of(project, ref)
    place = os.path.relpath(checkout, project.common) if checkout else None
    paths = list(trees.differences(project.git, old, new))
    return Plan(ref, old, new, place, paths, list(changes), sequel)


def checkout_in(project: Project, plan: Plan) -> Path | None:
    path = (project.common / plan.checkout).resolve() if plan.checkout else None
    return path if path and git_folder(path) else None


def refuse_overlap(checkout: Path, old: str, new: str, given_up: Collection[str] = ()) -> None:
    diff = trees.differences(Git(checkout), old, new)
    if blocked := [path for path in working_files.in_the_way(checkout, diff) if path not in given_up]:
        message = f"This would overwrite your own work in {checkout}: {listing(blocked, 20)}. Nothing has moved."
        raise Refusal("overlap", message, "Commit, move or discard those files, then run this again.")


def publish(project: Project, journal: Journal, plan: Plan) -> None:
    journal.begin("planned", plan)
    _advance(project, journal, plan, "planned")


def resume(project: Project, journal: Journal, plan: Plan, step: Step) -> bool:
    """Says whether the branch has moved. If it cannot any more, everything is put back and the journal closed."""
    if _is_past_commit_point(project, journal, plan, step):
        return True
    tip = refs.tip(project.git, plan.ref)
    if not tip or tip.id != plan.old or checkout_of(project, plan.ref) != checkout_in(project, plan):
        _roll_back(project, journal, plan, step)
        return False
    _advance(project, journal, plan, step)
    return True


def abort(project: Project, journal: Journal, plan: Plan, step: Step) -> bool:
    """Says whether the branch had moved already, in which case nothing is put back."""
    if _is_past_commit_point(project, journal, plan, step):
        return True
    _roll_back(project, journal, plan, step)
    return False


def _advance(project: Project, journal: Journal, plan: Plan, step: Step) -> None:
    checkout = checkout_in(project, plan)
    try:
        if checkout:
            IndexLock(checkout).take()
            if step == "planned":
                _refuse_if_moved(checkout, plan)
                refuse_overlap(checkout, plan.old, plan.new, plan.sequel.get("given_up", ()))
            journal.begin("files", plan)
            step = "files"
            _converge(project, checkout, plan, plan.new)
        journal.begin("ref", plan)
        _swap(project, plan)
    except BaseException as failure:
        if not _has_moved(project, plan):
            _roll_back_after(failure, project, journal, plan, step)
            raise
    _note_done(project, journal, plan)


def _swap(project: Project, plan: Plan) -> None:
    try:
        refs.swap(project.git, plan.ref, plan.old, plan.new, f"cl: {', '.join(plan.changes)}")
    except GitError as error:
        if refs.resolve(project.git, plan.ref) != plan.old:
            raise Moved(plan.ref) from error
        raise


def _refuse_if_moved(checkout: Path, plan: Plan) -> None:
    if Git(checkout).run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split("\n") != [plan.old, plan.ref]:
        raise Moved(plan.ref)


def _is_past_commit_point(project: Project, journal: Journal, plan: Plan, step: Step) -> bool:
    if step == "ref":
        _clear_ref_locks(project, plan)
    if step != "done" and not _has_moved(project, plan):
        return False
    _note_done(project, journal, plan)
    return True


def _note_done(project: Project, journal: Journal, plan: Plan) -> None:
    if checkout := checkout_in(project, plan):
        IndexLock(checkout).release()
    with suppress(OSError):  # on a full disk, the ref itself tells as much
        journal.begin("done", plan)


def _has_moved(project: Project, plan: Plan) -> bool:
    return refs.contains(project.git, plan.ref, plan.new)


def _clear_ref_locks(project: Project, plan: Plan) -> None:
    """A kill inside update-ref leaves them, empty or holding our commit."""
    for name in (f"{plan.ref}.lock", "HEAD.lock"):
        with suppress(FileNotFoundError):
            if (project.common / name).read_bytes().strip() in (b"", plan.new.encode()):
                (project.common / name).unlink()


def _roll_back_after(failure: BaseException, project: Project, journal: Journal, plan: Plan, step: Step) -> None:
    try:
        _roll_back(project, journal, plan, step)
    except (Refusal, OSError) as second:
        message = f"{failure}\nPutting things back failed too, so the journal stays open: {second}"
        raise Refusal("journal-open", message, "Mend the cause. `cl status` then shows how to finish.") from failure


def _roll_back(project: Project, journal: Journal, plan: Plan, step: Step) -> None:
    """Back to whatever the checkout's HEAD is now: the user may have committed or switched since a crash."""
    if checkout := checkout_in(project, plan):
        if step != "planned":
            IndexLock(checkout).take()
            with suppress(OSError):
                journal.begin("files", plan)
            _converge(project, checkout, plan, refs.resolve(Git(checkout), "HEAD") or plan.old)
        IndexLock(checkout).release()
    journal.put_back()


def _converge(project: Project, checkout: Path, plan: Plan, wanted: str) -> None:
    trash = Trash(project, "checkout")
    try:
        if plan.paths:
            working_files.converge(IndexLock(checkout), plan.paths, wanted, [plan.old, plan.new], trash)
    finally:
        if trash.used:
            project.tell(f"Files that no commit holds were moved to {trash.folder}.")


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
