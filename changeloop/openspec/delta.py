"""A delta spec, `specs/CAPABILITY/spec.md` in a change: the operations that it lists."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.openspec.blocks import Block, clean_name, requirement_name, split
from changeloop.openspec.spec import capability_of, section_bounds
from changeloop.openspec.text import Line, decode, joined, scan

OPERATIONS = {f"{word.lower()} requirements": word for word in ("ADDED", "MODIFIED", "REMOVED", "RENAMED")}
REMOVAL = re.compile(r"\s*[-*+]\s*`?###\s*Requirement:(.+)")
RENAME_SIDE = re.compile(r"\s*+[-*+]?\s*(FROM|TO):\s*`?###\s*Requirement:(.+)")
COMMENT = re.compile(r"<!--.*?(--!?>|\Z)", re.DOTALL)


class Rename(NamedTuple):
    old: str
    new: str
    line: int
    text: str


class Section(NamedTuple):
    operation: str | None
    lines: list[Line]


class Delta(NamedTuple):
    path: str  # of the main spec, within openspec/specs/
    file: str
    lines: list[Line]
    sections: list[Section]
    added: list[Block]
    modified: list[Block]
    removed: list[Block]
    renamed: list[Rename]

    @property
    def capability(self) -> str:
        return capability_of(self.path)

    @property
    def operations(self) -> list[Block | Rename]:
        return [*self.renamed, *self.removed, *self.modified, *self.added]

    def under(self, operation: str | None) -> Iterator[Line]:
        """The unfenced lines of one kind of section."""
        for section in self.sections:
            if section.operation == operation:
                yield from (line for line in section.lines if not line.fenced)


def parse_delta(path: str, file: str, content: bytes) -> Delta:
    lines = scan(decode(content))
    delta = Delta(path, file, lines, _sections(lines), [], [], [], [])
    for operation, body in delta.sections:
        if operation == "ADDED":
            delta.added.extend(split(body, requirement_name)[1])
        elif operation == "MODIFIED":
            delta.modified.extend(split(body, requirement_name)[1])
        elif operation == "REMOVED":
            delta.removed.extend(split(body, removed_name)[1])
        elif operation == "RENAMED":
            delta.renamed.extend(_renames(body))
    return delta


def _sections(lines: Sequence[Line]) -> list[Section]:
    sections = [Section(None, [])]
    for line in lines:
        if line.level != 2:
            sections[-1].lines.append(line)
        else:
            sections.append(Section(OPERATIONS.get(line.title.lower()) if line.title else sections[-1].operation, []))
    return sections


def _quoted_name(written: str) -> str:
    return clean_name(written.rstrip().removesuffix("`"))


def removed_name(line: Line) -> str | None:
    bullet = None if line.fenced else REMOVAL.match(line.text)
    return _quoted_name(bullet[1]) if bullet else requirement_name(line)


def _renames(lines: Sequence[Line]) -> Iterator[Rename]:
    old, start = None, 0
    for index, line in enumerate(lines):
        side = None if line.fenced else RENAME_SIDE.match(line.text)
        if side and side[1] == "FROM":
            old, start = _quoted_name(side[2]), index
        elif side and old is not None:
            yield Rename(old, _quoted_name(side[2]), lines[start].number, joined(lines[start : index + 1]))
            old = None


def stated_purpose(lines: Sequence[Line]) -> Block | None:
    """The `## Purpose` section, unless it contains only comments and fences."""
    visible = scan(COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), joined(lines)))
    start, end = section_bounds(visible, "purpose")
    if not joined(line for line in visible[start + 1 : end] if not line.fenced):
        return None
    return Block("Purpose", lines[start].number, joined(lines[start:end]))
