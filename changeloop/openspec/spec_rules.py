"""What a main spec must contain for OpenSpec to accept it."""

import re
from collections.abc import Iterator, Sequence

from changeloop.errors import Problem
from changeloop.openspec.blocks import missing_statements, requirement_name, weak_statements
from changeloop.openspec.spec import PLACEHOLDER_END, PLACEHOLDER_START, Spec, section_bounds
from changeloop.openspec.text import Line, joined

SHORTEST_PURPOSE = 50
DELTA_TITLE = re.compile(r"(ADDED|MODIFIED|REMOVED|RENAMED)\s+Requirements", re.IGNORECASE)
# In lower case "todo" is also a word of Spanish, so there it needs punctuation to count.
UNWRITTEN = re.compile(r"(TBD|TODO)\b|(?i:tbd|todo)[ \t]*($|[\n:.,;()\[\]{}\u2013\u2014-])")
SCENARIO_FIX = 'Add "#### Scenario: NAME" below it, followed by its WHEN and THEN lines.'


def section(lines: Sequence[Line], title: str) -> Sequence[Line]:
    """The first heading of any depth with this title, and all that is under it."""
    start = next((index for index, line in enumerate(lines) if line.level and line.title.lower() == title), None)
    if start is None:
        return []
    depth = lines[start].level
    end = next((index for index in range(start + 1, len(lines)) if 0 < lines[index].level <= depth), len(lines))
    return lines[start:end]


def subsections(parent: Sequence[Line]) -> list[list[Line]]:
    children: list[list[Line]] = []
    depth = 6
    for line in parent[1:]:
        if 0 < (level := line.level) <= depth:
            depth = level
            children.append([line])
        elif children:
            children[-1].append(line)
    return children


def purpose_of(lines: Sequence[Line]) -> str:
    return joined(section(lines, "purpose")[1:]).strip()


def misplaced(file: str, lines: Sequence[Line]) -> Iterator[Problem]:
    """Faults that leave it unclear which requirements the spec has."""
    start, end = section_bounds(lines, "requirements")
    seen: dict[str, int] = {}
    for index, line in enumerate(lines):
        if line.level == 2 and DELTA_TITLE.fullmatch(line.title):
            fix = 'Keep the requirements of a main spec under one "## Requirements" heading.'
            yield Problem(file, line.number, f'"## {line.title}" belongs in a delta, not in a main spec', fix)
        elif (name := requirement_name(line)) is None:
            continue
        elif start < index < end:
            if seen.setdefault(name, line.number) != line.number:
                message = f'requirement "{name}" is already on line {seen[name]}'
                yield Problem(file, line.number, message, "Join the two, or rename one.")
        elif line.level:
            message = f'requirement "{name}" is outside the Requirements section'
            yield Problem(file, line.number, message, 'Move it under the first "## Requirements" heading.')


def incomplete(file: str, lines: Sequence[Line], spec: Spec) -> Iterator[Problem]:
    """Parts that are missing, short of the spec having no requirement at all."""
    if not purpose_of(lines):
        yield Problem(file, 1, "the spec has no Purpose", 'Add "## Purpose" and a sentence on what it is for.')
    for child in subsections(section(lines, "requirements")):
        if not any(joined(scenario[1:]) for scenario in subsections(child)):
            yield _lacks_scenario(file, child[0])
    yield from missing_statements(file, spec.requirements)


def _lacks_scenario(file: str, heading: Line) -> Problem:
    if (name := requirement_name(heading)) is not None:
        return Problem(file, heading.number, f'requirement "{name}" has no scenario with steps', SCENARIO_FIX)
    if heading.title.lower().startswith("scenario:"):
        return Problem(file, heading.number, "this scenario's heading is too shallow", f'Write "#### {heading.title}".')
    message = f'the heading "{heading.text.strip()}" reads as a requirement, and has no scenario'
    return Problem(file, heading.number, message, "Make it plain or bold text, or a full requirement.")


def is_empty(lines: Sequence[Line]) -> bool:
    return not subsections(section(lines, "requirements"))


def empty_spec(file: str, lines: Sequence[Line]) -> Problem:
    line = next((line.number for line in section(lines, "requirements")), 1)
    fix = 'Add "### Requirement: NAME" under a "## Requirements" heading.'
    return Problem(file, line, "the spec has no requirements", fix)


def spec_warnings(file: str, lines: Sequence[Line], spec: Spec) -> Iterator[Problem]:
    if purpose := purpose_of(lines):
        heading, *body = section(lines, "purpose")
        prose = joined(line for line in body if not line.fenced).strip()
        fix = "Say in a sentence or two what the capability is for."
        if UNWRITTEN.match(prose) or PLACEHOLDER_END in prose.partition(PLACEHOLDER_START)[2]:
            yield Problem(file, heading.number, "the Purpose is still a placeholder", fix)
        elif len(purpose) < SHORTEST_PURPOSE:
            yield Problem(file, heading.number, f"the Purpose is under {SHORTEST_PURPOSE} characters", fix)
    yield from weak_statements(file, spec.requirements)
