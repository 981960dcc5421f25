"""Requirements and scenarios: named runs of lines, kept word for word."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.text import Line, joined, scan, squeeze

REQUIREMENT = re.compile(r"###\s*Requirement:(.+)", re.IGNORECASE)
SCENARIO_LABEL = re.compile(r"^Scenario:", re.IGNORECASE)
FIELD = re.compile(r"\*\*[^*]+\*\*:")
NORMATIVE = re.compile(r"\b(SHALL|MUST)\b", re.ASCII)


class Scenario(NamedTuple):
    """Where a scenario is written."""

    capability: str
    requirement: str
    name: str
    file: str
    line: int


class Block(NamedTuple):
    name: str
    line: int
    text: str

    @property
    def heading(self) -> str:
        return self.text.partition("\n")[0]

    @property
    def body(self) -> str:
        return self.text.partition("\n")[2]

    @property
    def wording(self) -> str:
        """The body without the spacing that editors and archiving change on their own."""
        return squeeze("\n".join(line.rstrip() for line in self.body.split("\n"))).strip("\n")

    @property
    def lines(self) -> list[Line]:
        return scan(self.text, self.line)


def alike(one: Block | None, other: Block | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.name == other.name and (one.text == other.text or one.wording == other.wording)


def clean_name(written: str) -> str:
    name = written.strip()
    bare = name.rstrip("#")
    return bare.strip() if bare.endswith((" ", "\t")) else name


def fold(name: str) -> str:
    """Names that fold alike differ only in case or spacing."""
    return " ".join(name.lower().split())


def requirement_name(line: Line) -> str | None:
    match = None if line.fenced else REQUIREMENT.match(line.text)
    return clean_name(match[1]) if match else None


def scenario_name(line: Line) -> str | None:
    return SCENARIO_LABEL.sub("", clean_name(line.text[4:])).strip() if line.level == 4 else None


def split(lines: Sequence[Line], name_of: Callable[[Line], str | None]) -> tuple[str, list[Block]]:
    """The text above the first line that has a name, and one block from each such line to the next."""
    names = {index: name for index, line in enumerate(lines) if (name := name_of(line)) is not None}
    bounds = [*names, len(lines)]
    blocks = [Block(names[start], lines[start].number, joined(lines[start:end])) for start, end in pairwise(bounds)]
    return joined(lines[: bounds[0]]), blocks


def parts(requirement: Block) -> tuple[Block, list[Block]]:
    """The requirement cut off above its first scenario, and its scenarios."""
    opening, scenarios = split(requirement.lines, scenario_name)
    return requirement._replace(text=opening), scenarios


def scenarios_of(capability: str, file: str, requirement: Block) -> list[Scenario]:
    return [Scenario(capability, requirement.name, each.name, file, each.line) for each in parts(requirement)[1]]


def statement(requirement: Block) -> str:
    """The prose under the heading. `**Key**: value` lines count only when there is nothing else."""
    prose = []
    for line in requirement.lines[1:]:
        if line.level:
            break
        if line.text.strip() and not line.fenced:
            prose.append(line.text.strip())
    return "\n".join([text for text in prose if not FIELD.match(text)] or prose)


def missing_statements(file: str, requirements: Sequence[Block]) -> list[Problem]:
    fix = 'Write what must be true on the line below the heading: "The system SHALL ...".'
    empty = [block for block in requirements if not statement(block)]
    return [Problem(file, block.line, f'requirement "{block.name}" has no text', fix) for block in empty]


def weak_statements(file: str, requirements: Sequence[Block]) -> list[Problem]:
    fix = "Use SHALL or MUST, in capitals, in the text below the heading."
    weak = [block for block in requirements if (text := statement(block)) and not NORMATIVE.search(text)]
    return [Problem(file, block.line, f'requirement "{block.name}" says neither SHALL nor MUST', fix) for block in weak]
