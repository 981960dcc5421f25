"""A diff as files and hunks. No attribute or setting can hide a line from it."""

import io
import re
from collections.abc import Collection
from typing import NamedTuple

from changeloop.git import trees
from changeloop.git.process import Git

_HEADER = re.compile(rb"^(?:index (\w+)\.\.(\w+)|@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)
_SNIFFED_BYTES = 8000  # as git does

_Span = tuple[slice, slice]


class Hunk(NamedTuple):
    start: int  # the number of lines of the new file that come before it
    removed: list[bytes]
    added: list[bytes]


class ChangedFile(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None
    hunks: list[Hunk]  # none for a binary file

    @property
    def status(self) -> str:
        if self.old is None:
            return "added"
        return "deleted" if self.new is None else "modified"

    @property
    def is_binary(self) -> bool:
        return _is_binary(self.new or b"")

    @property
    def added(self) -> list[tuple[int, str]]:
        """Each added line, with its number."""
        return [(number, _text(line)) for hunk in self.hunks for number, line in enumerate(hunk.added, hunk.start + 1)]

    @property
    def removed(self) -> list[str]:
        return [_text(line) for hunk in self.hunks for line in hunk.removed]

    def without(self, hunk: Hunk) -> bytes | None:
        """The new file with one hunk taken back."""
        lines = _lines(self.new)
        lines[hunk.start : hunk.start + len(hunk.added)] = hunk.removed
        return None if self.old is None else b"".join(lines)


def changed_files(git: Git, diff: dict[str, trees.Difference], sides: tuple[str, str]) -> list[ChangedFile]:
    """`diff` is all or part of the difference between the two trees. A submodule is a file with no content."""
    olds = _contents(git, {path: old for path, (old, _) in diff.items() if old})
    news = _contents(git, {path: new for path, (_, new) in diff.items() if new})
    spans = _spans(git, sides) if olds.keys() & news.keys() else {}
    files = []
    for path, (old, new) in diff.items():
        known = spans.get((old.id, new.id)) if old and new else None
        files.append(ChangedFile(path, olds.get(path), news.get(path), _hunks(olds.get(path), news.get(path), known)))
    return files


def _contents(git: Git, entries: dict[str, trees.Entry]) -> dict[str, bytes]:
    return dict.fromkeys(entries, b"") | trees.read(git, entries)


def _hunks(old: bytes | None, new: bytes | None, spans: Collection[_Span] | None) -> list[Hunk]:
    if (old or b"") == (new or b"") or _is_binary(new or b""):
        return []
    if _is_binary(old or b""):
        old, spans = b"", None
    before, after = _lines(old), _lines(new)
    return [Hunk(now.start, before[was], after[now]) for was, now in spans or [(slice(0, None), slice(0, None))]]


def _spans(git: Git, sides: tuple[str, str]) -> dict[tuple[str, str], list[_Span]]:
    """By the ids of the two blobs, which spares reading quoted file names."""
    plain = ("--text", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", "--diff-filter=M")
    patch = git.using(GIT_DIFF_OPTS="-u0").start("diff-tree", "-r", "-p", "-U0", *plain, *sides).succeed().out
    found: dict[tuple[str, str], list[_Span]] = {}
    spans: list[_Span] = []
    for header in _HEADER.finditer(patch):
        if header[1]:
            spans = found[header[1].decode(), header[2].decode()] = []
        else:
            spans.append((_span(header[3], header[4]), _span(header[5], header[6])))
    return found


def _span(first: bytes, count: bytes | None) -> slice:
    length = 1 if count is None else int(count)
    start = int(first) - 1 if length else int(first)  # git names an empty span by the line before it
    return slice(start, start + length)


def _is_binary(content: bytes) -> bool:
    return b"\0" in content[:_SNIFFED_BYTES]


def _lines(content: bytes | None) -> list[bytes]:
    return io.BytesIO(content or b"").readlines()


def _text(line: bytes) -> str:
    return line.decode(errors="replace").rstrip("\r\n")
