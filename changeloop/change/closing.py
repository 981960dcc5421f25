"""Putting a change away, whether it landed or was given up, and bringing it back."""

import shutil
from pathlib import Path

from changeloop.change import answer, opening, register
from changeloop.change.register import Change
from changeloop.change.status import being_landed
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.sandbox import removal, snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import ledger
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Json


def abandon(project: Project, change_id: str | None) -> Json:
    change = register.load(project, change_id)
    with project.lock("land", "a Land"), project.lock(f"change-{change.id}", f"another command on {change.id}"):
        change = register.load(project, change.id)
        if change.id in being_landed(project) or Journal.of_sync(project, change.id).is_open:
            raise Refusal(
                "journal-open",
                f"A Land or sync of {change.id} was cut short.",
                f"`cl status {change.id}` shows how to finish it.",
            )
        if change.phase != "abandoned":
            sandbox = register.sandbox_of(project, register.load_open(project, change.id))
            tree = (
                snapshot.take(project, sandbox).tree
                if sandbox.path.exists()
                else _last_snapshot(project, change, sandbox)
            )
            head = _head(project, change, sandbox)
            ending = keep_work(project, change.id, head, tree)
            ledger.append(project, "abandon", change.id, kept=ending["kept"])
            change = register.update(project, change.id, lambda now: now._replace(phase="abandoned", ending=ending))
        project.tell(
            f"Its work is kept at refs/changeloop/kept/{change.id}. `cl change restore {change.id}` brings it back."
        )
        clear_away(project, change)
    return answer.of_closed(change)


def restore(project: Project, change_id: str | None) -> Json:
    """Bring back an abandoned change, or the last snapshot of one whose sandbox was deleted."""
    change = register.load(project, change_id)
    with project.lock(f"change-{change.id}", f"another command on {change.id}"):
        change = register.load(project, change.id)
        sandbox = register.sandbox_of(project, change)
        if change.phase == "archived" or (change.phase == "opening" and not change.ending):
            register.load_open(project, change.id)
        if change.phase == "open" and not sandbox.path.exists():
            ending = keep_work(
                project, change.id, _head(project, change, sandbox), _last_snapshot(project, change, sandbox)
            )
            change = change._replace(ending=ending)
        if change.ending:
            change = reopen(project, change)
            ledger.append(project, "restore", change.id)
    return opening.answer_when_ready(project, change)


def keep_work(project: Project, change_id: str, head: str, tree: str) -> Json:
    """Put a snapshot, and the commits below it, under a ref."""
    kept = refs.working_commit(project.git, tree, [head], f"Last snapshot of {change_id}")
    project.pin(f"kept/{change_id}", kept)
    return {"head": head, "snapshot": tree, "kept": kept}


def clear_away(project: Project, change: Change) -> None:
    """Remove a closed change's sandbox and branch, where they hold nothing more than was kept."""
    assert change.ending
    sandbox = register.sandbox_of(project, change)
    if reason := removal.why_it_stays(project, sandbox, change.ending["snapshot"]):
        project.tell(
            f"The sandbox {sandbox.path} is kept, since {reason}. `cl doctor --fix` removes it once that is over."
        )
        return
    tip = refs.tip(project.git, sandbox.ref)
    if tip and tip.id != change.ending["head"]:
        keep_work(project, change.id, tip.id, change.ending["snapshot"])
    trash = removal.remove(project, sandbox)
    if trash:
        project.tell(f"Ignored files of the sandbox of {change.id} were moved to {trash}.")
        register.update(
            project, change.id, lambda now: now._replace(ending={**(now.ending or {}), "trash": trash.name})
        )
    project.drop_own_refs(sandbox.ref, *(f"refs/changeloop/{kind}/{change.id}" for kind in ("snapshots", "seen")))


def set_aside(project: Project, change: Change) -> None:
    """Make way for a sandbox on another commit. One that was kept goes to the trash, and its branch under a ref."""
    sandbox = register.sandbox_of(project, change)
    if tip := refs.tip(project.git, sandbox.ref):
        project.pin(f"kept/{change.id}", tip.id)
    opening.clear_half_made(project, sandbox)
    project.drop_own_refs(sandbox.ref)


def reopen(project: Project, change: Change) -> Change:
    """Make the sandbox anew from what was kept, unless it never went away. Safe to run again after a kill."""
    assert change.ending
    sandbox = register.sandbox_of(project, change)
    if change.phase == "opening" or not sandbox.path.exists():
        register.save(project, change._replace(phase="opening"))
        opening.clear_half_made(project, sandbox)
        tip = refs.tip(project.git, sandbox.ref)
        opening.build(project, sandbox, tip.id if tip else change.ending["head"], change.ending["snapshot"])
        if name := change.ending.get("trash"):
            _bring_back(project.state / "trash" / name, sandbox.path)
    return register.save(project, change._replace(phase="open", ending=None))


def _bring_back(trash: Path, sandbox: Path) -> None:
    if trash.is_dir():
        shutil.copytree(
            trash, sandbox, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git-modules")
        )


def _head(project: Project, change: Change, sandbox: Sandbox) -> str:
    tip = refs.tip(project.git, sandbox.ref) or refs.tip(project.git, refs.branch_ref(change.target))
    if not tip:
        raise Refusal(
            "branch-missing", f"The branches of {change.id} are gone.", f"Run `git branch {sandbox.branch} COMMIT`."
        )
    return tip.id


def _last_snapshot(project: Project, change: Change, sandbox: Sandbox) -> str:
    pinned = refs.resolve(project.git, f"refs/changeloop/{snapshot.pin_name(sandbox)}")
    return pinned or project.git.run("rev-parse", f"{_head(project, change, sandbox)}^{{tree}}")
