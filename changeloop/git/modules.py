"""Supplying a worktree's submodules from the other checkouts on this machine, so that they need no remote."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.git import index, trees
from changeloop.git.discovery import git_folder
from changeloop.git.process import Git


class Submodule(NamedTuple):
    name: str
    path: str
    commit: str


def declared(worktree: Path) -> list[Submodule]:
    git = Git(worktree)
    commits = index.entries(git).submodules()
    rows = git.attempt("config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$").text
    found = []
    for row in filter(None, rows.split("\0")):
        key, _, path = row.partition("\n")
        name = key.removeprefix("submodule.").removesuffix(".path")
        if path in commits and {"", ".."}.isdisjoint(name.split("/")):
            found.append(Submodule(name, path, commits[path].id))
    return found


def supply(worktree: Path, submodule: Submodule, sources: Sequence[Path]) -> None:
    """Fetch a submodule's commit from a git folder that has it. If none does, git asks the remote later."""
    own = git_folder(worktree)
    assert own
    store = git_folder(worktree / submodule.path) or own / "modules" / submodule.name
    if (store / "HEAD").is_file() and (store / "HEAD").read_bytes().strip() == submodule.commit.encode():
        return
    for source in dict.fromkeys(sources):
        if source == store or not source.is_dir() or not trees.exists(_git_in(source), submodule.commit):
            continue
        if not store.exists():
            _create(store, source, submodule.commit)
        # Git asks the remote for a commit that no ref reaches.
        if _fetch(store, source, f"+{submodule.commit}:refs/changeloop/supplied"):
            return


def has_own_commits(modules: Path, shared: Path) -> bool:
    """Whether a store below `modules` has a commit that neither its remotes nor its twin below `shared` have."""
    for store in (head.parent for head in modules.rglob("HEAD") if (head.parent / "objects").is_dir()):
        unpublished = _git_in(store).attempt("rev-list", "--all", "--reflog", "--not", "--remotes")
        twin = shared / store.relative_to(modules)
        if unpublished.code or (unpublished.out and not twin.is_dir()):
            return True
        if unpublished.out and _git_in(twin).start("rev-list", "--no-walk", "--stdin").wait(unpublished.out).code:
            return True
    return False


def _create(store: Path, source: Path, commit: str) -> None:
    """Like a clone of the source's remote. It is made aside, so that a kill leaves no half of one."""
    aside = store.with_name(f"{store.name}.new")
    aside.mkdir(parents=True, exist_ok=True)
    git = Git(aside, {"GIT_DIR": str(aside)})
    git.run("init", "--quiet", "--bare", f"--object-format={trees.hash_name(commit)}")
    if url := _git_in(source).setting("remote.origin.url"):
        git.run("config", "remote.origin.url", url)
        git.run("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    _fetch(aside, source, "+refs/remotes/origin/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*")
    git.run("config", "core.bare", "false")
    aside.rename(store)


def _fetch(store: Path, source: Path, *refspecs: str) -> bool:
    git = _git_in(store).using("protocol.file.allow=always", "protocol.version=2")
    flags = ("--quiet", "--no-tags", "--update-shallow", "--no-recurse-submodules", "--no-auto-maintenance")
    return git.attempt("fetch", *flags, str(source), *refspecs).code == 0


def _git_in(store: Path) -> Git:
    """The store's own work tree may not exist yet."""
    return Git(store, {"GIT_DIR": str(store), "GIT_WORK_TREE": str(store)})
