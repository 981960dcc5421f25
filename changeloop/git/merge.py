"""Three-way merges in the object store."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from changeloop.git import refs, trees
from changeloop.git.process import Git, GitError

_MOST_RELABELLED = 200


class Merge(NamedTuple):
    tree: str  # with conflict markers, where there are conflicts
    conflicts: list[str]


def merge_trees(git: Git, common: Path, *, base: str, target: str, change: str) -> Merge:
    """Merge under the target's attributes alone: a change's own `merge=union` must not hide its conflict."""
    root = refs.working_commit(git, base, [])
    sides = [refs.working_commit(git, tree, [root], side) for side, tree in (("change", change), ("target", target))]
    attributes = {
        path: entry for path, entry in trees.listing(git, target).items() if path.rpartition("/")[2] == ".gitattributes"
    }
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        for path, content in trees.read(git, attributes).items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        elsewhere = Git(Path(folder), {"GIT_DIR": str(common), "GIT_WORK_TREE": folder}).with_index(
            Path(folder, ".git")
        )
        done = elsewhere.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    tree, *paths = os.fsdecode(done.out).split("\0")
    # The exit code is 1 both for a conflict and for a failure. Only a merge prints a tree.
    if done.code not in (0, 1) or len(tree) != len(base):
        raise GitError("merge-tree", done.err)
    conflicts = list(dict.fromkeys(filter(None, paths)))
    if conflicts:
        tree = _with_named_sides(git, tree, conflicts, dict(zip(sides, ("this change", "target"), strict=True)))
    return Merge(tree, conflicts or (["(a renamed folder)"] if done.code else []))


def _with_named_sides(git: Git, tree: str, conflicts: list[str], names: dict[str, str]) -> str:
    """Git labels the markers with our working commits, which tell nobody anything."""
    entries = trees.listing(git, tree, conflicts[:_MOST_RELABELLED])
    edits = {}
    for path, content in trees.read(git, entries).items():
        for commit, name in names.items():
            content = content.replace(commit.encode(), name.encode())
        edits[path] = trees.store(git, content)._replace(mode=entries[path].mode)
    return trees.edited(git, tree, edits)
