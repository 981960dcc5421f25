"""A change's `tasks.md`: its checkboxes, and the warnings that OpenSpec gives about them."""

import re
from collections.abc import Iterator, Sequence

from changeloop.errors import Problem
from changeloop.openspec.text import Line, commented, decode, scan, too_large, unreadable

# A box that is followed by ( or [ is a link.
CHECKBOX = r"([ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]*)\[(?:[ \t]*+[^\]\s]?[ \t]*\](?![(\[])|[ \t]+\])"
TASK = re.compile(CHECKBOX)
EVERY_TASK = re.compile(rf"(?:^|(?<=\r)|(?<=\A\ufeff)){CHECKBOX}", re.MULTILINE)
TASK_NUMBER = re.compile(r"\s*((\d+)(?:\.\d+)+[A-Za-z]*)(\s|$)")
GROUP = re.compile(r" {0,3}##(?:[ \t]+(\d+)\.)?([ \t]|$)")
LIST_ITEM = re.compile(r" {0,3}([-*+]|\d{1,9}[.)])\s+\S")


def without_ticks(content: bytes) -> bytes:
    """`tasks.md` with every checkbox empty, and every other byte as it was."""
    text = content.decode("utf-8", "surrogateescape")
    return EVERY_TASK.sub(r"\1[ ]", text).encode("utf-8", "surrogateescape")


def task_warnings(file: str, content: bytes) -> list[Problem]:
    if too_large(content):
        return unreadable(file, content)
    lines = scan(decode(content))
    if any(TASK.match(line.text) for line in lines):
        return list(_misnumbered(file, lines))
    hidden = {line.number for line in commented(lines)}
    for line in lines[_front_matter(lines) :]:
        if LIST_ITEM.match(line.text) and not line.fenced and line.number not in hidden:
            return [Problem(file, line.number, "no task has a checkbox", 'Write each task as "- [ ] 1.1 What to do".')]
    return []


def _front_matter(lines: Sequence[Line]) -> int:
    rules = [line.number for line in lines if line.text.rstrip() == "---"]
    return rules[1] if len(rules) > 1 and rules[0] == 1 else 0


def _misnumbered(file: str, lines: Sequence[Line]) -> Iterator[Problem]:
    group = None
    seen: dict[str, int] = {}
    for line in lines:
        if heading := GROUP.match(line.text):
            group = heading[1]
        elif group and (task := TASK.match(line.text)) and (number := TASK_NUMBER.match(line.text, task.end())):
            if number[2].lstrip("0") != group.lstrip("0"):
                yield Problem(file, line.number, f"task {number[1]} is in group {group}", "Move or renumber it.")
            if seen.setdefault(number[1], line.number) != line.number:
                message = f"task {number[1]} is already on line {seen[number[1]]}"
                yield Problem(file, line.number, message, "Renumber it.")
