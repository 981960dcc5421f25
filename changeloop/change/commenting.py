"""`cl comment`: adding, listing and replying."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from changeloop.change import (
    anchors,
    attempts,
    budget,
    comments,
    decisions,
    proving,
    registry,
    rejections,
    reviewed,
    words,
)
from changeloop.change.comments import Comment
from changeloop.change.decisions import Decisions
from changeloop.change.position import Position
from changeloop.change.rejections import Rejection
from changeloop.errors import Invalid, Refusal, did_you_mean, listing
from changeloop.git import trees
from changeloop.proof.findings import Decision
from changeloop.store.project import Project

_MOST_QUOTED_LINES = 8
_LONGEST_QUOTED_LINE = 200
_FORM = "Give FILE:LINE or FILE:FIRST-LAST, with lines counted from 1."


class Lines(NamedTuple):
    """Lines that exist, in the snapshot or, for a file that the change deletes, in the base."""

    tree: str
    file: str
    line: int
    end_line: int
    quote: str


class Comments(NamedTuple):
    change: str
    comments: list[Comment]
    rejections: list[Rejection]  # since the last acceptance


def lines_named(project: Project, position: Position, place: str, folder: Path | None = None) -> Lines:
    """`place` is as a person types it. Its file is taken from `folder` if it is there, and else from the root."""
    parts = re.fullmatch(r"(?s)(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?", place)
    if not parts:
        raise Invalid("usage", f"`{place[:200]}` names no line.", _FORM)
    path = os.path.normpath(parts[1])
    for root in filter(None, (position.sandbox.path, project.here)):
        whole = Path(os.path.normpath((folder or root) / path))
        if whole.is_relative_to(root) and _tree_with(project, position, whole.relative_to(root).as_posix()):
            path = whole.relative_to(root).as_posix()
            break
    return lines_at(project, position, path, int(parts[2]), int(parts[3] or parts[2]))


def lines_at(project: Project, position: Position, file: str, line: int, end_line: int) -> Lines:
    if not 1 <= line <= end_line:
        raise Invalid("usage", f"{line}-{end_line} is no range of lines.", _FORM)
    tree = _tree_with(project, position, file)
    if not tree:
        fix = did_you_mean(file, position.diff) if position.diff else "Give its path from the repository's root."
        raise Invalid("unknown-file", f"{position.change.id} has no file `{file[:200]}`.", fix)
    content = trees.read_file(project.git, tree, file) or b""
    lines = anchors.lines_in(content)
    if end_line > len(lines):
        raise Invalid("unknown-line", f"{file} ends at line {len(lines)} in {position.change.id}.", _FORM)
    quoted = "" if b"\0" in content else "\n".join(lines[line - 1 : end_line][:_MOST_QUOTED_LINES])
    redacted = words.redactor(project, position)(quoted).split("\n")
    return Lines(tree, file, line, end_line, "\n".join(each.rstrip()[:_LONGEST_QUOTED_LINE] for each in redacted))


def add(project: Project, position: Position, person: Decision, lines: Lines, text: str) -> int:
    """The number of the new comment. Like a rejection, it voids an acceptance and renews the budget."""
    name = position.change.id
    facts = {"text": words.kept(project, position, text, "comment"), **lines._asdict()}
    with decisions.numbering(project, name) as change:
        number = 1 + sum(entry.kind == "comment" for entry in Decisions.of(change).entries)
        reviewed.keep(project, position)
        decisions.record(
            project, change, "comment", person, ref=number, snapshot=position.tree, base=position.base.tree, **facts
        )
    attempts.start_over(project, name)
    budget.renew(project, name)
    return number


def listed(project: Project, change_id: str | None) -> Comments:
    position = proving.workable(project, registry.load_open(project, change_id).id)
    said = Decisions.of(position.change)
    return Comments(position.change.id, comments.of(project, position, said), rejections.of(said))


def reply(
    project: Project, change_id: str | None, number: int | None, text: str, person: Decision | None = None
) -> None:
    """With no number, the reply is to the last rejection. With no person, it is the agent's."""
    position = proving.workable(project, change_id)
    name, said = position.change.id, Decisions.of(position.change)
    known = [entry.ref for entry in said.entries if entry.kind == "comment"]
    if number is None and not rejections.of(said):
        message, command = f"{name} has no rejection to reply to.", f"cl comment list {name}"
        raise Refusal("not-rejected", message, "`{command}` shows what has been said.", command=command)
    if number is not None and number not in known:
        fix = f"Name one of: {listing(map(str, known), 20)}." if known else "It has none yet."
        raise Invalid("unknown-comment", f"{name} has no comment {number}.", fix)
    text = words.kept(project, position, text, "reply")
    decisions.record(project, position.change, "reply", person, ref=number or rejections.REF, text=text)


def _tree_with(project: Project, position: Position, file: str) -> str | None:
    if file.startswith("/") or "\0" in file or {"", ".", ".."}.intersection(file.split("/")):
        return None
    for tree in (position.tree, position.base.tree):
        entry = trees.listing(project.git, tree, [file]).get(file)
        if entry and entry.mode != trees.SUBMODULE_MODE:
            return tree
    return None
