"""Verdicts on a change and on a main spec."""

from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.folder import Files, change_file, read_folder
from changeloop.openspec.lineage import Edits
from changeloop.openspec.merge import merge
from changeloop.openspec.metadata import DEFAULT_SCHEMA, METADATA
from changeloop.openspec.spec import parse_spec, spec_file
from changeloop.openspec.spec_rules import empty_spec, incomplete, is_empty, misplaced, spec_warnings
from changeloop.openspec.tasks import task_warnings
from changeloop.openspec.text import decode, scan, unreadable


class Verdict(NamedTuple):
    errors: list[Problem]
    warnings: list[Problem]


def validate_change(
    change_id: str,
    change: Files,
    specs: Files,
    *,
    base: Files | None = None,
    edits: Edits = (),
    require_deltas: bool = True,
) -> Verdict:
    """Whatever would stop the merge, conflicts included, is an error.

    The warnings are those that fail `openspec validate --strict`, so the merge's own remarks are left out.
    """
    merged = merge(change_id, change, specs, base=base, edits=edits)
    folder = read_folder(change_id, change)
    verdict = Verdict([*merged.errors, *merged.conflicts], folder.warnings)
    if require_deltas and not (folder.deltas or folder.errors or "skip_specs" in folder.metadata.switches):
        settings = f'"schema: {DEFAULT_SCHEMA}" and "skip_specs: true"'
        fix = f"Write specs/CAPABILITY/spec.md. If no behaviour changes, put {settings} in {METADATA}."
        verdict.errors.append(Problem(change_file(change_id, "specs"), None, "the change has no delta specs", fix))
    if folder.metadata.schema == DEFAULT_SCHEMA:
        verdict.warnings.extend(task_warnings(change_file(change_id, "tasks.md"), change.get("tasks.md", b"")))
    return verdict


def validate_spec(path: str, content: bytes) -> Verdict:
    file = spec_file(path)
    if problems := unreadable(file, content):
        return Verdict(problems, [])
    lines = scan(decode(content))
    spec = parse_spec(lines)
    errors = [*misplaced(file, lines), *incomplete(file, lines, spec)]
    if is_empty(lines):
        errors.append(empty_spec(file, lines))
    return Verdict(sorted(errors, key=lambda error: error.line or 0), list(spec_warnings(file, lines, spec)))
