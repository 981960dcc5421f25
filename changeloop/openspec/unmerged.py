"""Requirements that are written in a change, and that the merge would pass over."""

import re
from collections.abc import Iterator, Mapping

from changeloop.errors import Problem
from changeloop.openspec.blocks import clean_name, fold
from changeloop.openspec.folder import change_file, read_folder
from changeloop.openspec.text import commented, decode, scan, unreadable

_HEADING = re.compile(r"\s*#{1,6}[\s*_]*requirement[\s*_]*:[\s*_]*(.+)", re.IGNORECASE)


def unmerged_requirements(change_id: str, change: Mapping[str, bytes]) -> Iterator[Problem]:
    """Another file may quote a requirement that the deltas contain."""
    deltas = {delta.file: delta for delta in read_folder(change_id, change).deltas}
    blocks = {file: [*delta.added, *delta.modified, *delta.removed] for file, delta in deltas.items()}
    renamed = {fold(name) for delta in deltas.values() for rename in delta.renamed for name in (rename.old, rename.new)}
    quotable = renamed | {fold(block.name) for merged in blocks.values() for block in merged}
    for path, content in change.items():
        file = change_file(change_id, path)
        applied = {block.line for block in blocks.get(file, ())}
        for number, name in _requirements(file, content):
            if file in deltas and number not in applied:
                why = "it is no `### Requirement:` of a delta section"
                fix = 'Put it as "### Requirement: NAME" under "## ADDED Requirements", or MODIFIED, or REMOVED.'
            elif file not in deltas and fold(name) not in quotable:
                why = "only specs/CAPABILITY/spec.md is merged"
                fix = f"Move it to {change_file(change_id, 'specs/CAPABILITY/spec.md')}."
            else:
                continue
            message = f"The requirement “{name}” in {path} will not reach the specs, since {why}."
            yield Problem(file, number, message, fix)


def _requirements(file: str, content: bytes) -> Iterator[tuple[int, str]]:
    if unreadable(file, content):
        return
    lines = scan(decode(content))
    hidden = {line.number for line in commented(lines)}
    for line in lines:
        if not line.fenced and line.number not in hidden and (heading := _HEADING.match(line.text)):
            yield line.number, clean_name(heading[1])
