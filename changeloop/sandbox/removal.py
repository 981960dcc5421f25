"""Taking a sandbox away. What cl did not put there and no tree holds goes to the trash first."""

import subprocess
from pathlib import Path

import psutil

from changeloop.contract import patterns
from changeloop.errors import Refusal
from changeloop.git import index, trees, worktrees
from changeloop.git.process import Git
from changeloop.sandbox import checkout, copies, setup, snapshot, submodules
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files, work
from changeloop.store.project import Project
from changeloop.store.trash import Trash

_LARGE_INDEX_BYTES = 400_000  # about 5,000 files
STAGED = ".git-staged"
MODULES = ".git-modules"

_CACHES = ("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".DS_Store")


def why_it_stays(project: Project, sandbox: Sandbox, saved_tree: str) -> str | None:
    """Why the sandbox cannot go, given the tree of it that is safe under a ref."""
    if not sandbox.path.exists():
        return None
    try:
        now = snapshot.take(project, sandbox)
    except Refusal as refusal:
        return refusal.message.rstrip(".")
    if now.tree != saved_tree:
        return "it was edited meanwhile"
    for path, trouble, _ in submodules.stranded(sandbox, now.repositories, {}):
        return f"{path} {trouble}"
    if any(
        other.path != sandbox.path and other.path.is_relative_to(sandbox.path) for other in checkout.listed(project)
    ):
        return "another worktree lies inside it"
    return "a shell or another program stands in it" if _is_stood_in(sandbox.path) else None


def remove(project: Project, sandbox: Sandbox, saved_tree: str) -> Path | None:
    """Safe to run again after a kill. Gives the trash folder, if anything went there."""
    trash = Trash(project, sandbox.change)
    doomed = sandbox.path.with_name(f"_removing-{sandbox.change}")
    files.delete(doomed)
    if sandbox.path.exists():
        keep_staged(sandbox, saved_tree, trash)
        for path in _irreplaceable(project, sandbox):
            trash.take(sandbox.path / path, path)
        sandbox.path.rename(doomed)
    folder = worktrees.registration(project.common, sandbox.path)
    if folder and (folder / "modules").is_dir():
        trash.take(folder / "modules", MODULES)
    is_large = folder and (folder / "index").is_file() and (folder / "index").stat().st_size > _LARGE_INDEX_BYTES
    checkout.unregister(project, sandbox.path)
    (_delete_in_the_background if is_large else files.delete)(doomed)
    files.delete(work.folder(project, sandbox.change))
    return trash.folder if trash.used else None


def keep_staged(sandbox: Sandbox, saved_tree: str, trash: Trash) -> None:
    """A version of a file that was staged and then edited again is in no commit and in no snapshot."""
    calls = [
        sandbox.git.start("diff-index", "--cached", "-z", "--name-only", tree, "--") for tree in ("HEAD", saved_tree)
    ]
    if paths := set(calls[0].fields()).intersection(calls[1].fields()):
        staged = index.entries(sandbox.git)
        for path, content in trees.read(
            sandbox.git, {path: staged[path].entry for path in paths if path in staged}
        ).items():
            trash.keep(content, f"{STAGED}/{path}")


def _delete_in_the_background(doomed: Path) -> None:
    """Nobody needs to wait for this. If it is cut short, `cl doctor --fix` deletes the rest."""
    quiet = subprocess.DEVNULL
    subprocess.run(
        ["/bin/sh", "-c", 'rm -rf -- "$0" &', doomed], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )


def _irreplaceable(project: Project, sandbox: Sandbox) -> list[str]:
    ours = setup.put_there(project, sandbox)
    ignored = index.ignored(sandbox.git)
    for path in submodules.checked_out(sandbox):
        if trees.is_plain_folder(sandbox.path / path / ".git"):  # its history is nowhere else
            ignored.append(path)
            continue
        ignored += (f"{path}/{inner}" for inner in index.ignored(Git(sandbox.path / path)))
    disposable = set(patterns.select(_CACHES, ignored))
    disposable.update(path for path in ours["made"] if _is_rebuildable(sandbox.path / path))
    for path, digest in ours["copied"].items():
        if (sandbox.path / path).is_file() and copies.digest_of(sandbox.path / path) == digest:
            disposable.add(path)
    return [path.rstrip("/") for path in ignored if path not in disposable]


def _is_rebuildable(place: Path) -> bool:
    """Only an installer's own folders count. A local database that setup made may since have been filled."""
    marked = any((place / marker).exists() for marker in ("pyvenv.cfg", "CACHEDIR.TAG"))
    return trees.is_plain_folder(place) and (marked or place.name == "node_modules")


def _is_stood_in(folder: Path) -> bool:
    places = (process.info["cwd"] for process in psutil.process_iter(["cwd"]))
    return any(place and Path(place).is_relative_to(folder) for place in places)
