"""Work inside submodules, nested repositories and copied files, which a snapshot cannot hold and so would not land."""

from collections.abc import Iterator, Mapping

from changeloop.errors import listing
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox.worktree import Sandbox

_OWN_REPOSITORY = ("is a git repository of its own", "Delete its `.git`, ignore it, or add it as a submodule.")


def stranded(
    sandbox: Sandbox, left_out: list[str], diff: Mapping[str, trees.Difference]
) -> Iterator[tuple[str, str, str]]:
    """Each such place, what is wrong there, and the fix."""
    for path in left_out:
        if path.endswith("/"):
            yield path, *_OWN_REPOSITORY
    if copies := [path for path in left_out if not path.endswith("/")]:
        fix = (
            f"Have .gitignore ignore {listing(copies)}, and take back any `git add` with `git rm --cached`. "
            "Content that is meant to land needs a file of another name, without the private values."
        )
        yield copies[0], "is a private copy from the main checkout that git does not ignore", fix
    links = {path: new for path, (_, new) in diff.items() if new and new.mode == trees.SUBMODULE_MODE}
    is_declared = (sandbox.path / ".gitmodules").is_file()
    for path in checked_out(sandbox) if links or is_declared else ():
        git = Git(sandbox.path / path)
        if not is_declared:
            yield path, *_OWN_REPOSITORY
        elif index.is_dirty(git, "."):
            yield path, "has changes that are not committed", "Commit and push them there, or take them back."
        elif path in links and not _is_published(git, links[path].id):
            yield path, f"is at {links[path].id[:10]}, which no remote of it has", "Push that commit from there."


def checked_out(sandbox: Sandbox) -> list[str]:
    return [path for path in index.submodules(sandbox.git) if (sandbox.path / path / ".git").exists()]


def _is_published(git: Git, commit: str) -> bool:
    return bool(git.attempt("for-each-ref", "--count=1", "--contains", commit, "refs/remotes").out)
