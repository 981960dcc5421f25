"""A person's comments on lines of a change, each at the place where its lines are now. One without a reply blocks."""

from collections.abc import Iterator
from typing import NamedTuple

from changeloop.change import anchors
from changeloop.change.answers import Message
from changeloop.change.decisions import Decisions, Entry
from changeloop.change.position import Position
from changeloop.proof.findings import Finding
from changeloop.store.project import Project

OPEN = "comment-open"


class Comment(NamedTuple):
    id: int
    file: str
    line: int
    end_line: int
    outdated: bool  # its lines are gone, and the place is where they were
    open: bool
    text: str
    by: str
    time: str | None
    quote: str  # its lines, as they were when it was written
    replies: list[Message]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" + (f"-{self.end_line}" if self.end_line > self.line else "")

    @property
    def whereabouts(self) -> str:
        if not self.outdated:
            return self.place
        first_line = self.quote.strip().partition("\n")[0][:100]
        if not first_line:
            return f"{self.place} (the line is gone)"
        return f"{self.place} (the line is gone: `{first_line}`)"


def of(project: Project, position: Position, decisions: Decisions, *, only_open: bool = False) -> list[Comment]:
    """Oldest first."""
    found = []
    for entry in decisions.entries:
        if entry.kind == "comment":
            replies = [each.message for each in decisions.entries if each.kind == "reply" and each.ref == entry.ref]
            if not (only_open and replies):
                place = _place_now(project, entry, position.tree)
                found.append(
                    Comment(entry.ref, *place, not replies, entry.text, entry.by, entry.time, entry.quote, replies)
                )
    return found


def findings_of(project: Project, position: Position, decisions: Decisions) -> Iterator[Finding]:
    for comment in of(project, position, decisions, only_open=True):
        message = f"{comment.by} comments on {comment.whereabouts}: {comment.text}"
        fix = (
            f'Act on it, then say what you did, or why not: `cl comment reply {position.change.id} {comment.id} "..."`.'
        )
        yield Finding(OPEN, str(comment.id), message, fix, place=f"{comment.file}:{comment.line}")


def places_in_base(project: Project, position: Position, decisions: Decisions) -> "dict[int, anchors.Anchor]":
    """Of the comments on removed lines that the base still has, by number."""
    on_removed = filter(_is_on_removed_lines, decisions.entries)
    places = {entry.ref: _place_now(project, entry, position.base.tree) for entry in on_removed}
    return {number: place for number, place in places.items() if not place.is_gone}


def _place_now(project: Project, entry: Entry, tree: str) -> "anchors.Anchor":
    """A comment on a removed line must not pass to its replacement: "keep this" would then ask for the opposite."""
    written = anchors.Anchor(entry.file, entry.line, entry.end_line)
    in_place = _is_on_removed_lines(entry)
    return project.cache.remember(
        ("comment's lines", written, entry.tree, tree, in_place),
        lambda: anchors.follow(project.git, written, entry.tree, tree, in_place=in_place),
    )


def _is_on_removed_lines(entry: Entry) -> bool:
    return entry.kind == "comment" and entry.tree != entry.snapshot
