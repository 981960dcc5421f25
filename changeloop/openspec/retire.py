"""Whether an emptied spec may be deleted: only if nothing but its title, Purpose and requirements would go."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from changeloop.openspec.blocks import Block
from changeloop.openspec.spec import Spec, section_bounds
from changeloop.openspec.text import Line

TITLE = re.compile(r" {0,3}#\s+\S")
PURPOSE = re.compile(r" {0,3}##\s+purpose\s*$", re.IGNORECASE)
SECTION = re.compile(r" {0,3}(#{1,2}\s+\S|<h[1-6]\b)", re.IGNORECASE)
FOREIGN_HEADING = re.compile(r" {0,3}#{1,3}([ \t]|$)")
SCENARIO = re.compile(r" {0,3}####\s+Scenario:", re.IGNORECASE)
UNDERLINE = re.compile(r" {0,3}(=+|-+)\s*$")
BULLET = re.compile(r"\s*([-*+]|\d{1,9}[.)])\s+")
ANY_HEADING = re.compile(r" {0,3}#{1,6}(\s|$)|\s*<h[1-6]\b", re.IGNORECASE)
NEW_BLOCK = re.compile(r" {0,3}([>|<]|([-*_] *){3,}$|([-*+]|\d{1,9}[.)])( |$))")


def other_content(lines: Sequence[Line], spec: Spec) -> int | None:
    """The first line that is none of title, Purpose, requirement text and scenario steps."""
    start, end = section_bounds(lines, "requirements")
    first = spec.requirements[0].line - 1 if spec.requirements else end
    strays = list(_in_head(lines[:start]))
    strays += [line for line in (*lines[start + 1 : first], *lines[end:]) if line.text.strip()]
    for requirement in spec.requirements:
        strays += _in_requirement(requirement)
    return min((line.number for line in strays), default=None)


def _in_head(lines: Sequence[Line]) -> Iterator[Line]:
    titled = in_purpose = False
    for above, line in pairwise([Line(0, "", False), *lines]):
        if not line.fenced and PURPOSE.match(line.text):
            in_purpose = True
        elif not (line.fenced or titled or in_purpose) and TITLE.match(line.text):
            titled = True
        elif line.text.strip() and (not in_purpose or _starts_section(above, line)):
            yield line


def _starts_section(above: Line, line: Line) -> bool:
    return not line.fenced and bool(SECTION.match(line.text) or (above.text.strip() and UNDERLINE.match(line.text)))


def _in_requirement(requirement: Block) -> Iterator[Line]:
    stage = "text"  # then "scenario" under its heading, "steps" from its first bullet, and "done" after a gap
    margin = 0  # where the text of the open list item starts
    wrapping = False  # whether a line without indent would continue that item
    for above, line in pairwise(requirement.lines):
        text = line.text.expandtabs(4)
        indented = margin > 0 and text.startswith(" " * margin)
        inner = text[margin:] if indented else text
        continues_item = indented or (wrapping and stage == "steps" and not NEW_BLOCK.match(inner))
        if not text.strip():
            stage, margin, wrapping = "done" if stage == "steps" else stage, 0, False
        elif line.fenced:
            margin, wrapping = margin if indented else 0, False
        elif FOREIGN_HEADING.match(text) or _underlines(inner, above, requirement):
            yield line
        elif continues_item and not ANY_HEADING.match(inner):
            wrapping = not NEW_BLOCK.match(inner)
        else:
            bullet = BULLET.match(text)
            margin, wrapping = bullet.end() if bullet else 0, bool(bullet)
            if SCENARIO.match(text):
                stage = "scenario"
            elif bullet and stage in ("scenario", "steps"):
                stage = "steps"
            elif stage != "text" or text.lstrip().startswith(("|", "<")):
                yield line


def _underlines(text: str, above: Line, requirement: Block) -> bool:
    return bool(UNDERLINE.match(text) and above.text.strip()) and above.number != requirement.line
