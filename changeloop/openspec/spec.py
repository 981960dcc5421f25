"""A main spec, `openspec/specs/CAPABILITY/spec.md`: its parts, and the layout that OpenSpec writes."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.openspec.blocks import Block, requirement_name, split
from changeloop.openspec.text import Line, decode, joined, scan, squeeze, too_large

PLACEHOLDER_START = "TBD - created by archiving change "
PLACEHOLDER_END = ". Update Purpose after archive."


class Spec(NamedTuple):
    head: str
    heading: str
    preamble: str
    requirements: list[Block]
    tail: str


def spec_file(path: str) -> str:
    return f"openspec/specs/{path}"


def capability_of(path: str) -> str:
    return path.removesuffix("/spec.md")


def section_bounds(lines: Sequence[Line], title: str) -> tuple[int, int]:
    """The indexes of the first `## title` and of the end of its section; both past the end if there is none."""
    headings = (index for index, line in enumerate(lines) if line.level == 2)
    start = next((index for index in headings if lines[index].title.lower() == title), len(lines))
    return start, next(headings, len(lines))


def parse_spec(lines: Sequence[Line]) -> Spec:
    start, end = section_bounds(lines, "requirements")
    heading = lines[start].text if start < len(lines) else "## Requirements"
    preamble, requirements = split(lines[start + 1 : end], requirement_name)
    return Spec(joined(lines[:start]), heading, preamble, requirements, joined(lines[end:]))


def requirements_in(content: bytes | None) -> list[Block]:
    if content is None or too_large(content):
        return []
    return parse_spec(scan(decode(content))).requirements


def render(spec: Spec) -> str:
    pieces = [spec.head, spec.heading, spec.preamble, *(block.text for block in spec.requirements), spec.tail]
    return squeeze("\n\n".join(piece for piece in pieces if piece)).rstrip() + "\n"


def skeleton(capability: str, purpose: str) -> str:
    return f"# {capability} Specification\n\n## Purpose\n{purpose}\n\n## Requirements\n"
