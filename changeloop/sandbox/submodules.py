"""Work inside submodules and nested repositories, which a snapshot cannot hold and so would not land."""

from collections.abc import Iterator, Mapping

from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox.worktree import Sandbox


def stranded(
    sandbox: Sandbox, nested: list[str], diff: Mapping[str, trees.Difference]
) -> Iterator[tuple[str, str, str]]:
    """Each such place, what is wrong there, and the fix."""
    for path in nested:
        yield path, "is a git repository of its own", "Delete its `.git`, ignore it, or add it as a submodule."
    for path in checked_out(sandbox):
        if index.is_dirty(Git(sandbox.path / path), "."):
            yield (
                path,
                "has changes that are not committed",
                "Commit and push them in the submodule, or take them back.",
            )
    for path, (_, new) in diff.items():
        is_checked_out = new and new.mode == trees.SUBMODULE_MODE and (sandbox.path / path / ".git").exists()
        if new and is_checked_out and not _is_published(Git(sandbox.path / path), new.id):
            yield path, f"is at {new.id[:10]}, which no remote of it has", "Push that commit from the submodule."


def checked_out(sandbox: Sandbox) -> list[str]:
    if not (sandbox.path / ".gitmodules").is_file():
        return []
    return [path for path in index.entries(sandbox.git).submodules() if (sandbox.path / path / ".git").exists()]


def _is_published(git: Git, commit: str) -> bool:
    return bool(git.attempt("for-each-ref", "--count=1", "--contains", commit, "refs/remotes").out)
