"""The conflicts that a sync left, and whether each has been resolved.

They are worked out again from the sync's merge commit, whose two parents hold both sides.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from shlex import quote
from typing import Literal, NamedTuple

from changeloop.change.multirepo import RepoPosition
from changeloop.change.position import Position
from changeloop.change.record import SyncConflict
from changeloop.errors import Problem
from changeloop.git import merge, refs, trees, worktrees
from changeloop.git.merge import Clash
from changeloop.git.trees import Entry
from changeloop.land import publish
from changeloop.store import records

Choice = Literal["ours", "theirs", "resolved"]

_USUAL_MARKER_SIZE = 7


class Conflict(NamedTuple):
    repo: RepoPosition
    commit: str  # the sync's merge
    clash: Clash
    marker_size: int | None  # None where git left no markers
    state: str  # a digest of its files in the sandbox
    is_untouched: bool

    @property
    def path(self) -> str:
        return self.repo.member.prefix + self.clash.path

    @property
    def needs_choice(self) -> bool:
        """Markers do not show all of it, and the file is still as the sync left it."""
        return self.is_untouched and (not self.marker_size or not self.clash.is_only_content)


def of(position: Position) -> list[Conflict]:
    if not position.change.conflict:
        return []
    record = position.change.conflict
    return [each for repo in position.repos for commit in record.commits for each in _left_by(repo, commit, record)]


def markers_left(position: Position, conflicts: Sequence[Conflict]) -> list[Problem]:
    if not position.change.conflict:
        return []
    git = position.repos[0].member.project.git
    sizes = {conflict.path: conflict.marker_size for conflict in conflicts}
    problems = []
    for path, content in trees.read(git, trees.listing(git, position.tree, position.change.conflict.files)).items():
        size = sizes.get(path) or _USUAL_MARKER_SIZE
        if found := re.search(rb"^(<{%d}|>{%d})( |\r?$)" % (size, size), content, re.MULTILINE):
            line = content[: found.start()].count(b"\n") + 1
            problems.append(Problem(path, line, "A conflict marker is still here.", ""))
    return problems


def as_problem(conflict: Conflict) -> Problem:
    clash, member = conflict.clash, conflict.repo.member
    sides = f"This change has {_described(clash.ours)}, and {member.branch} has {_described(clash.theirs)}."
    if clash.aside:
        sides += f" Git put one side at {member.prefix}{clash.aside[0]}."
    command, path = f"cl change sync {member.sandbox.change}", quote(conflict.path)
    fix = f"Run `{command} --ours {path}` or `{command} --theirs {path}`."
    return Problem(conflict.path, None, f"No marker shows this conflict. {sides}", fix)


def take_sides(conflicts: Sequence[Conflict], choices: Mapping[str, Choice]) -> None:
    """Put the chosen sides into the sandboxes. Safe to run again after a kill."""
    chosen = [conflict for conflict in conflicts if choices.get(conflict.path) in ("ours", "theirs")]
    for name in dict.fromkeys(conflict.repo.member.name for conflict in chosen):
        own = [conflict for conflict in chosen if conflict.repo.member.name == name]
        repo = own[0].repo
        project, sandbox = repo.member.project, repo.member.sandbox
        edits: dict[str, Entry | None] = {}
        for conflict in own:
            edits |= dict.fromkeys(trees.listing(project.git, repo.tree, [conflict.clash.path, *conflict.clash.aside]))
            edits |= _files_of_side(conflict, choices[conflict.path])
        wanted = trees.edited(project.git, repo.tree, edits)
        publish.rewrite(project, sandbox.path, list(edits), wanted, own[0].commit)
        if any(entry and entry.mode == trees.SUBMODULE_MODE for entry in edits.values()):
            worktrees.update_submodules(sandbox.path)


def _left_by(repo: RepoPosition, commit: str, record: SyncConflict) -> Iterator[Conflict]:
    project, states = repo.member.project, record.states or {}
    git = project.git
    ours, theirs = (refs.commit_at(git, f"{commit}^{parent}") for parent in (1, 2))
    # Another repository's merge is unknown here, and one that was taken back or never published left nothing.
    if not ours or not theirs or not refs.contains(git, repo.head.id, theirs.id):
        return
    base = refs.commit_at(git, record.old_base) if record.old_base else refs.merge_base(git, ours.id, theirs.id)
    assert base
    _, clashes = merge.merge_in_detail(git, project.common, base=base.tree, target=theirs.tree, change=ours.tree)
    left, now = trees.listing(git, commit), trees.listing(git, repo.tree)
    contents = trees.read(git, {clash.path: left[clash.path] for clash in clashes if clash.path in left})
    for clash in clashes:
        paths = clash.aside or [clash.path]
        # The mode does not count, since a chmod chooses no side.
        ids = ({path: files[path].id for path in paths if path in files} for files in (now, left))
        state, merged = map(records.digest, ids)
        is_untouched = state in (merged, states.get(repo.member.prefix + clash.path))
        yield Conflict(repo, commit, clash, merge.marker_size(contents.get(clash.path, b"")), state, is_untouched)


def _files_of_side(conflict: Conflict, side: Choice) -> dict[str, Entry]:
    clash = conflict.clash
    entry = clash.theirs
    if side == "ours":
        entry = clash.ours
    if not entry:
        return {}
    if entry.mode != trees.FOLDER_MODE:
        return {clash.path: entry}
    inside = trees.listing(conflict.repo.member.project.git, entry.id)
    return {f"{clash.path}/{path}": each for path, each in inside.items()}


def _described(entry: Entry | None) -> str:
    if not entry:
        return "nothing there"
    if entry.mode == trees.SUBMODULE_MODE:
        return f"a submodule at {entry.id[:12]}"
    kinds = {trees.FOLDER_MODE: "a folder", trees.LINK_MODE: "a link", trees.FILE_MODE: "a file"}
    return f"{kinds.get(entry.mode, 'an executable file')} (`git show {entry.id[:12]}`)"
