"""Putting a branch's own commits onto another base, as a rebase would, without a checkout."""

from pathlib import Path

from changeloop.git import refs
from changeloop.git.merge import merge_trees
from changeloop.git.process import Git
from changeloop.git.refs import Commit

_AUTHOR = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")


def replay(git: Git, common: Path, base: Commit, head: str, onto: Commit) -> Commit | None:
    """None unless the commits after `base` are one line, and each applies cleanly."""
    fields = "--format=%x00%H%x00%T%x00%P%x00%an%x00%ae%x00%aI%x00%B"
    text = git.run(
        "rev-list", "--reverse", "--no-commit-header", "--encoding=UTF-8", fields, f"{base.id}..{head}", "--"
    )
    rows = iter(text.split("\0")[1:])
    for commit, tree, parents, *author, message in zip(*[rows] * 7, strict=True):
        if parents != base.id:
            return None
        merged, conflicts = merge_trees(git, common, base=base.tree, target=onto.tree, change=tree)
        if conflicts:
            return None
        as_author = git.using(**dict(zip(_AUTHOR, author, strict=True)))
        base, onto = (
            Commit(commit, tree),
            Commit(refs.commit(as_author, merged, [onto.id], f"{message.strip()}\n"), merged),
        )
    return onto if base.id == head else None
