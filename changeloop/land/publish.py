"""Moving a branch and its checkout together, under a journal.

The order is: journal, index lock, files and index, ref. The ref is the commit point. A failure before it rolls back,
and after a kill `resume` goes forward and `abort` goes back. The caller follows up, and closes the journal last.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from changeloop.errors import Refusal, listing
from changeloop.git import filters, operations, ref_locks, refs, trees
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git, GitError
from changeloop.land import working_files
from changeloop.land.follow_up import FollowUp, follow_up_of
from changeloop.land.index_lock import IndexLock
from changeloop.sandbox import checkout as checkouts
from changeloop.sandbox import links
from changeloop.store.codec import to_json
from changeloop.store.journal import Journal, Plan, Step
from changeloop.store.project import Project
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
        if worktree.branch == ref:
            holders.append(worktree.path)
    for registration, path in checkouts.unreachable(project).items():
        if links.branch_of(registration) == ref:
            message = f"{_short(ref)} is checked out in {path}, which git cannot reach."
            fix = "Run `git worktree repair NEW_PLACE` if it has moved, or `git worktree prune` if it is gone."
            raise Refusal("target-busy", message, fix)
    if len(holders) > 1:
        message = f"{_short(ref)} is checked out in several places: {listing(map(str, holders))}."
        raise Refusal("target-busy", message, "Switch all but one of them to another branch.")
    return holders[0] if holders else None


def plan_for(
    project: Project, ref: str, old: str, new: str, changes: Sequence[str], follow_up: FollowUp | None = None
) -> Plan:
    checkout = checkout_of(project, ref)
    place = os.path.relpath(checkout, project.common) if checkout else None
    paths = list(trees.differences(project.git, old, new))
    return Plan(ref, old, new, place, paths, list(changes), to_json(follow_up or FollowUp()))


def checkout_in(project: Project, plan: Plan) -> Path | None:
    path = (project.common / plan.checkout).resolve() if plan.checkout else None
    return path if path and git_folder(path) else None


def refuse_overlap(checkout: Path, old: str, new: str, given_up: Collection[str] = ()) -> None:
    diff = trees.differences(Git(checkout), old, new)
    if blocked := [path for path in working_files.in_the_way(checkout, diff) if path not in given_up]:
        message = f"This would overwrite your own work in {checkout}: {listing(blocked, 20)}. Nothing has moved."
        raise Refusal("overlap", message, "Commit, move or discard those files, then run this again.")


def rewrite(project: Project, checkout: Path, paths: Sequence[str], wanted: str, known: str) -> None:
    """Bring some files to a tree, and move no ref. A file that neither tree contains goes to the trash first."""
    with IndexLock(checkout):
        _write_files(project, checkout, paths, wanted, [known])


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
                refuse_overlap(checkout, plan.old, plan.new, follow_up_of(plan).given_up)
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
        _clear_ref_locks(project, journal, plan)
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


def _clear_ref_locks(project: Project, journal: Journal, plan: Plan) -> None:
    """Remove the lock files that a kill inside update-ref leaves."""
    update = ref_locks.Update([plan.ref], plan.new, journal.step_begun)
    if not ref_locks.clear(project.common, project.git.directory, update):
        message = f"A git that is still running in this repository may hold the lock on {_short(plan.ref)}."
        raise Refusal("target-busy", message, "Let it end, then run this again.")


def _roll_back_after(failure: BaseException, project: Project, journal: Journal, plan: Plan, step: Step) -> None:
    try:
        _roll_back(project, journal, plan, step)
    except (Refusal, OSError) as second:
        message = f"{failure}\nPutting things back failed too, so the journal stays open: {second}"
        fix = "Fix the cause. `{command}` then shows how to finish."
        raise Refusal("journal-open", message, fix, command="cl status") from failure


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
    if plan.paths:
        _write_files(project, checkout, plan.paths, wanted, [plan.old, plan.new])


def _write_files(project: Project, checkout: Path, paths: Sequence[str], wanted: str, known: Sequence[str]) -> None:
    trash = Trash(project, "checkout")
    try:
        for path in filters.stripped(checkout, paths):
            trash.copy(checkout / path, path)
        working_files.converge(IndexLock(checkout), paths, wanted, known, trash)
    finally:
        if trash.used:
            project.progress.tell(f"Files that no commit contains as they were on disk are kept in {trash.folder}.")


def _short(ref: str) -> str:
    return ref.removeprefix("refs/heads/")
