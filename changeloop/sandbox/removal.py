"""Taking a sandbox away. What cl did not put there and no tree holds goes to the trash first."""

import subprocess
from pathlib import Path

import psutil

from changeloop.errors import Refusal
from changeloop.git import index, modules, trees, worktrees
from changeloop.sandbox import checkout, links, own_work, snapshot, submodules
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files, work
from changeloop.store.project import Project
from changeloop.store.trash import Trash

_LARGE_INDEX_BYTES = 400_000  # about 5,000 files
STAGED = ".git-staged"
MODULES = ".git-modules"
AFTER_SETUP = ".after-setup"


def why_it_stays(project: Project, sandbox: Sandbox, saved_tree: str) -> str | None:
    """Why the sandbox cannot go, given the tree of it that is safe under a ref."""
    if locked := locked_within(project, sandbox):
        return f"{locked} is locked (`git worktree unlock` frees it)"
    if not sandbox.path.exists():
        return None
    try:
        now = snapshot.take(project, sandbox)
    except Refusal as refusal:
        return refusal.message.rstrip(".")
    if now.tree != saved_tree:
        return "it was edited meanwhile"
    for path, trouble, _ in submodules.stranded(sandbox, now.left_out, {}):
        return f"{path} {trouble}"
    if any(sandbox.path in other.path.parents for other in checkout.listed(project)):
        return "another worktree lies inside it"
    return "a shell or another program stands in it" if _is_stood_in(sandbox.path) else None


def locked_within(project: Project, sandbox: Sandbox) -> Path | None:
    """The sandbox or a worktree inside it, if `git worktree lock` protects it. It need not be on disk."""
    for folder, path in links.registrations(project.common).items():
        if path.is_relative_to(sandbox.path.resolve()) and (folder / "locked").exists():
            return path
    return None


def remove(project: Project, sandbox: Sandbox, saved_tree: str, given: own_work.Provided, trash: Trash) -> None:
    """Safe to run again after a kill."""
    doomed = sandbox.path.with_name(f"_removing-{sandbox.change}")
    files.delete(doomed)
    if sandbox.path.exists():
        keep_staged(sandbox, saved_tree, trash)
        for own in own_work.find(sandbox, saved_tree, given):
            name = f"{AFTER_SETUP}/{own.path}" if own.follows_setup else own.path
            if own.is_ignored:
                trash.take(sandbox.path / own.path, name)
            else:  # after a kill, a missing file would look like an edit
                trash.copy(sandbox.path / own.path, name)
        sandbox.path.rename(doomed)
    folder = worktrees.registration(project.common, sandbox.path)
    if folder and modules.has_own_commits(folder / "modules", project.common / "modules"):
        trash.take(folder / "modules", MODULES)
    is_large = folder and (folder / "index").is_file() and (folder / "index").stat().st_size > _LARGE_INDEX_BYTES
    checkout.unregister(project, sandbox.path)
    (_delete_in_the_background if is_large else files.delete)(doomed)
    files.delete(work.folder(project, sandbox.change))


def keep_staged(sandbox: Sandbox, saved_tree: str, trash: Trash) -> None:
    """A version of a file that was staged and then edited again is in no commit and in no snapshot."""
    differing = ("diff-index", "--cached", "-z", "--name-only")
    from_head, from_saved = (sandbox.git.start(*differing, tree, "--") for tree in ("HEAD", saved_tree))
    if paths := set(from_head.fields()).intersection(from_saved.fields()):
        staged = index.entries(sandbox.git)
        versions = {path: staged[path].entry for path in paths if path in staged}
        for path, content in trees.read(sandbox.git, versions).items():
            trash.keep(content, f"{STAGED}/{path}")


def _delete_in_the_background(doomed: Path) -> None:
    """Nobody needs to wait for this. If it is cut short, `cl doctor --fix` deletes the rest."""
    command = ["/bin/sh", "-c", 'rm -rf -- "$0" </dev/null >/dev/null 2>&1 &', str(doomed)]
    subprocess.run(command, start_new_session=True)


def _is_stood_in(folder: Path) -> bool:
    places = (process.info["cwd"] for process in psutil.process_iter(["cwd"]))
    return any(place and Path(place).is_relative_to(folder) for place in places)
