"""The one merge behind validate, preview and Land.

Each delta is first applied to its base, where whatever fails is the author's error. If the target's spec differs from
the base's, the delta is then restated against the target and applied there, where whatever fails is a conflict.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.blocks import Block, Scenario
from changeloop.openspec.carry import carry
from changeloop.openspec.delta import Delta
from changeloop.openspec.effects import effects_of, idle_edits
from changeloop.openspec.folder import Files, change_file, read_folder, touched_specs
from changeloop.openspec.lineage import Edits, ScenarioEdit
from changeloop.openspec.metadata import Metadata
from changeloop.openspec.rebuild import rebuild
from changeloop.openspec.spec import requirements_in, spec_file
from changeloop.openspec.text import SIZE_LIMIT, unreadable

__all__ = ["SIZE_LIMIT", "Merged", "Scenario", "ScenarioEdit", "merge", "touched_specs"]


class Merged(NamedTuple):
    specs: dict[str, bytes | None]  # the files to write (None: delete); empty if there is an error or a conflict
    errors: list[Problem]
    conflicts: list[Problem]
    warnings: list[Problem]
    changed: list[Scenario]
    dropped: list[Scenario]
    requirements: list[tuple[str, str]]
    renamed: list[tuple[Scenario, Scenario]]


def merge(change_id: str, change: Files, specs: Files, *, base: Files | None = None, edits: Edits = ()) -> Merged:
    """Merge a change's deltas into the target's `specs`; three ways, given the specs that they were written against."""
    folder = read_folder(change_id, change)
    merged = Merged({}, list(folder.errors), [], list(folder.warnings), [], [], [], [])
    faulty = {(problem.file, problem.line) for problem in folder.errors}
    used: set[ScenarioEdit] = set()
    for delta in folder.deltas:
        current = specs.get(delta.path)
        original = current if base is None else base.get(delta.path)
        rebuilt = rebuild(change_id, delta, original, folder.metadata)
        effects = effects_of(delta, rebuilt.before, rebuilt.applied, edits)
        used |= effects.used
        merged.changed.extend(effects.changed)
        merged.dropped.extend(effects.dropped)
        merged.renamed.extend(effects.renamed)
        merged.requirements.extend(_names(delta))
        merged.warnings.extend(rebuilt.notes)
        errors = [*rebuilt.applied.errors, *effects.errors]
        errors += [fault for fault in rebuilt.faults if (fault.file, fault.line) not in faulty]
        merged.errors.extend(errors)
        content = rebuilt.content
        if current != original and not rebuilt.faults:
            content, conflicts = _onto_target(change_id, delta, rebuilt.before, current, folder.metadata, edits)
            merged.conflicts.extend(conflicts)
        if content != current:
            merged.specs[delta.path] = content
    # An edit can be called idle only once every delta could be read.
    if len(folder.deltas) == len(touched_specs(change)):
        idle = [edit for edit in edits if edit not in used]
        merged.errors.extend(idle_edits(change_file(change_id, "claims.yaml"), change.get("claims.yaml", b""), idle))
    if merged.errors or merged.conflicts:
        merged.specs.clear()
    errors, conflicts, warnings = map(_in_order, (merged.errors, merged.conflicts, merged.warnings))
    return merged._replace(errors=errors, conflicts=conflicts, warnings=warnings)


def _onto_target(
    change_id: str, delta: Delta, base: Sequence[Block], target: bytes | None, metadata: Metadata, edits: Edits
) -> tuple[bytes | None, list[Problem]]:
    if problems := unreadable(spec_file(delta.path), target or b""):
        return target, problems
    carried = carry(delta, base, requirements_in(target), edits)
    if carried.conflicts:
        return target, carried.conflicts
    rebuilt = rebuild(change_id, carried.delta, target, metadata)
    faults = [fault._replace(message=f"merged with the target, {fault.message}") for fault in rebuilt.faults]
    return rebuilt.content, faults


def _names(delta: Delta) -> list[tuple[str, str]]:
    names = [name for rename in delta.renamed for name in (rename.old, rename.new)]
    names += [block.name for block in (*delta.removed, *delta.modified, *delta.added)]
    return [(delta.capability, name) for name in dict.fromkeys(names)]


def _in_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line or 0))
