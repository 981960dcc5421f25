"""Three-way merges in the object store."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from changeloop.git import refs, trees
from changeloop.git.process import Git, GitError
from changeloop.git.trees import Entry

_MERGE_FLAGS = ("--write-tree", "-z", "--no-messages")
_MOST_RELABELLED = 200
_BASE, _OURS, _THEIRS = "1", "2", "3"
_OPENING_MARKER = re.compile(rb"^(<+) (this change|[0-9a-f]{40,64})(:|\r?$)", re.MULTILINE)
_RENAMED_FOLDER = "(a renamed folder)"

_Stages = dict[str, Entry]


class Merge(NamedTuple):
    tree: str  # with conflict markers, where there are conflicts
    conflicts: list[str]


class Clash(NamedTuple):
    """What each side wants at a path: a file, a folder or nothing."""

    path: str
    ours: Entry | None
    theirs: Entry | None
    aside: list[str]  # where git put a side that could not share the path
    is_only_content: bool = False


def merge_trees(git: Git, common: Path, *, base: str, target: str, change: str) -> Merge:
    tree, clashes = merge_in_detail(git, common, base=base, target=target, change=change)
    return Merge(tree, [clash.path for clash in clashes])


def marker_size(content: bytes) -> int | None:
    """How long the conflict markers are that a merge left in a file. Attributes can make them any length."""
    found = _OPENING_MARKER.search(content)
    if not found:
        return None
    return len(found[1])


def merge_in_detail(git: Git, common: Path, *, base: str, target: str, change: str) -> tuple[str, list[Clash]]:
    """Merge under the target's attributes alone: a change's own `merge=union` must not hide its conflict."""
    root = refs.working_commit(git, base, [])
    sides = [refs.working_commit(git, tree, [root], side) for side, tree in (("change", change), ("target", target))]
    every = trees.listing(git, target)
    attributes = {path: every[path] for path in every if path.rpartition("/")[2] == ".gitattributes"}
    with tempfile.TemporaryDirectory(prefix="cl-") as folder:
        for path, content in trees.read(git, attributes).items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_bytes(content)
        elsewhere = Git(Path(folder), {"GIT_DIR": str(common), "GIT_WORK_TREE": folder})
        done = elsewhere.with_index(Path(folder, ".git")).attempt("merge-tree", *_MERGE_FLAGS, *sides)
    tree, *rows = os.fsdecode(done.out).split("\0")
    # The exit code is 1 both for a conflict and for a failure. Only a merge prints a tree.
    if done.code not in (0, 1) or len(tree) != len(base):
        raise GitError("merge-tree", done.err)
    if not done.code:
        return tree, []
    staged: dict[str, _Stages] = {}
    for row in filter(None, rows):
        facts, _, path = row.partition("\t")
        mode, object_id, stage = facts.split(" ")
        staged.setdefault(path, {})[stage] = Entry(mode, object_id)
    names = dict(zip(sides, ("this change", "target"), strict=True))
    clashes = _clashes(git, staged, names, change, target)
    return _with_named_sides(git, tree, list(staged), names), clashes or [Clash(_RENAMED_FOLDER, None, None, [])]


def _clashes(git: Git, staged: dict[str, _Stages], names: dict[str, str], change: str, target: str) -> list[Clash]:
    clashes: dict[str, Clash] = {}
    for path, stages in staged.items():
        ours, theirs = stages.get(_OURS), stages.get(_THEIRS)
        wanted, _, label = path.rpartition("~")
        if label in names:
            known = clashes.get(wanted) or Clash(wanted, None, None, [])
            ours = ours or known.ours or _entry_at(git, change, wanted)
            theirs = theirs or known.theirs or _entry_at(git, target, wanted)
            clashes[wanted] = Clash(wanted, ours, theirs, [*known.aside, _named_path(path, names)])
        elif path not in clashes and (ours or theirs):
            modes_merge = ours is not None and theirs is not None and (ours.mode == theirs.mode or _BASE in stages)
            clashes[path] = Clash(path, ours, theirs, [], modes_merge)
    return list(clashes.values())


def _entry_at(git: Git, tree: str, path: str) -> Entry | None:
    folder, _, name = path.rpartition("/")
    return trees.children(git, tree, folder).get(name)


def _with_named_sides(git: Git, tree: str, conflicts: list[str], names: Mapping[str, str]) -> str:
    """Git labels markers and displaced files with our working commits, which tell nobody anything."""
    every = trees.listing(git, tree)
    entries = {path: every[path] for path in conflicts if path in every}
    for path, content in trees.read(git, dict(list(entries.items())[:_MOST_RELABELLED])).items():
        for commit, name in names.items():
            content = content.replace(commit.encode(), name.encode())
        entries[path] = trees.store(git, content)._replace(mode=entries[path].mode)
    renamed = {_named_path(path, names): entry for path, entry in entries.items()}
    return trees.edited(git, tree, dict.fromkeys(entries) | renamed)


def _named_path(path: str, names: Mapping[str, str]) -> str:
    wanted, _, label = path.rpartition("~")
    if label not in names:
        return path
    return f"{wanted}~{names[label].replace(' ', '-')}"
