"""The main spec that results from a delta, checked as a whole, with each fault traced to the line that causes it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.apply import Applied, apply_delta
from changeloop.openspec.blocks import Block
from changeloop.openspec.delta import Delta, stated_purpose
from changeloop.openspec.metadata import DEFAULT_SCHEMA, METADATA, Metadata
from changeloop.openspec.retire import other_content
from changeloop.openspec.spec import PLACEHOLDER_END, PLACEHOLDER_START, Spec, parse_spec, render, skeleton, spec_file
from changeloop.openspec.spec_rules import empty_spec, incomplete, is_empty, misplaced, purpose_of, section
from changeloop.openspec.text import Line, decode, encode, scan, unclosed_fence, unreadable


class Rebuilt(NamedTuple):
    before: list[Block]
    applied: Applied
    content: bytes | None  # None if there is no such spec afterwards
    faults: list[Problem]  # of the spec; those of single operations are in `applied`
    notes: list[Problem]


def rebuild(change_id: str, delta: Delta, content: bytes | None, metadata: Metadata) -> Rebuilt:
    file = spec_file(delta.path)
    if content is not None and (faults := unreadable(file, content)):
        return Rebuilt([], Applied([], {}, [], []), content, faults, [])
    lines = scan(_new_spec(change_id, delta) if content is None else decode(content))
    spec = parse_spec(lines)
    applied = apply_delta(delta, spec.requirements)
    rebuilt = Rebuilt(spec.requirements, applied, content, [], [*applied.notes, *_ignored_purpose(delta, lines)])
    if faults := list(misplaced(file, lines)):
        # Names cannot be looked up in such a spec, so the errors of the operations would mislead.
        return rebuilt._replace(applied=applied._replace(errors=[]), faults=faults)

    text = render(spec._replace(requirements=applied.requirements))
    result = scan(text)
    faults = _result_faults(delta, lines, result, applied)
    if is_empty(result) and not faults and not applied.errors and delta.operations:
        if applied.requirements or (content is not None and not spec.requirements):
            return rebuilt._replace(faults=[empty_spec(file, lines)])
        return rebuilt._replace(content=None, faults=_against_retiring(delta, lines, spec, metadata))
    is_changed = [block.text for block in spec.requirements] != [block.text for block in applied.requirements]
    if content is None or is_changed:
        rebuilt = rebuilt._replace(content=encode(text, like=content))
    return rebuilt._replace(faults=faults, notes=[*rebuilt.notes, *_lost_headings(file, spec, applied)])


def _new_spec(change_id: str, delta: Delta) -> str:
    if purpose := stated_purpose(delta.lines):
        text = skeleton(delta.capability, purpose.body.strip())
        lines = scan(text)
        is_complete = purpose_of(lines) and section(lines, "requirements")
        if is_complete and "<!--" not in text and not any(misplaced("", lines)):
            return text
    return skeleton(delta.capability, f"{PLACEHOLDER_START}{change_id}{PLACEHOLDER_END}")


def _ignored_purpose(delta: Delta, lines: Sequence[Line]) -> Iterator[Problem]:
    if (ours := stated_purpose(delta.lines)) and (theirs := stated_purpose(lines)) and ours.wording != theirs.wording:
        fix = f"Edit the Purpose in {spec_file(delta.path)} itself."
        yield Problem(delta.file, ours.line, "this Purpose is not carried into the spec", fix)


def _lost_headings(file: str, spec: Spec, applied: Applied) -> Iterator[Problem]:
    for before, after in zip(spec.requirements, applied.results, strict=False):
        if after is before:
            continue
        kept = set(after.text.split("\n")) if after else set()
        for line in before.lines[1:]:
            if 0 < line.level < 4 and line.text not in kept:
                message = f'"{line.text}" counts as part of requirement "{before.name}", and is deleted with it'
                yield Problem(file, line.number, message, 'To keep it, move it above "## Requirements".')


def _result_faults(delta: Delta, lines: Sequence[Line], result: Sequence[Line], applied: Applied) -> list[Problem]:
    file = spec_file(delta.path)
    spec = parse_spec(result)
    if [block.name for block in spec.requirements] != [block.name for block in applied.requirements]:
        return [_swallowing_fence(delta, lines)]
    faults = list(incomplete(file, result, spec))
    places = _places(delta, lines) if faults else {}
    for index, fault in enumerate(faults):
        source, line = places.get(result[(fault.line or 1) - 1].text.rstrip(), (file, 1))
        faults[index] = fault._replace(file=source, line=line)
    return faults


def _places(delta: Delta, lines: Sequence[Line]) -> dict[str, tuple[str, int]]:
    """Where each line of the result was written, by its text."""
    places = {line.text.rstrip(): (spec_file(delta.path), line.number) for line in reversed(lines)}
    places |= {f"### Requirement: {rename.new}": (delta.file, rename.line) for rename in delta.renamed}
    for block in (*delta.modified, *delta.added):
        places |= {line.text.rstrip(): (delta.file, line.number) for line in block.lines if line.text.strip()}
    return places


def _swallowing_fence(delta: Delta, lines: Sequence[Line]) -> Problem:
    opened = unclosed_fence(delta.lines)
    file, line = (delta.file, opened) if opened else (spec_file(delta.path), unclosed_fence(lines) or 1)
    message = "this code fence never closes, so it would hide requirements of the merged spec"
    return Problem(file, line, message, "Close the fence, or delete it.")


def _against_retiring(delta: Delta, lines: Sequence[Line], spec: Spec, metadata: Metadata) -> list[Problem]:
    faults = metadata.faults_of("retire_capabilities")
    if not faults and "retire_capabilities" not in metadata.switches:
        message = f'the change leaves "{delta.capability}" with no requirement'
        fix = f'To delete its spec, put "schema: {DEFAULT_SCHEMA}" and "retire_capabilities: true" in {METADATA}.'
        faults.append(Problem(delta.file, delta.operations[0].line, message, fix))
    if line := other_content(lines, spec):
        message = "retiring the emptied spec would also delete this text, which is part of no requirement"
        faults.append(Problem(spec_file(delta.path), line, message, "Move or delete the text first."))
    return faults
