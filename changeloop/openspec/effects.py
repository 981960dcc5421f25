"""What a delta does to the scenarios of its base, and whether each loss was declared."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.errors import Problem
from changeloop.openspec.apply import Applied
from changeloop.openspec.blocks import Block, Scenario, parts, scenarios_of
from changeloop.openspec.delta import Delta
from changeloop.openspec.lineage import Edits, ScenarioEdit, declared_lineage, edits_for
from changeloop.openspec.spec import spec_file
from changeloop.openspec.text import SIZE_LIMIT, decode


class Effects(NamedTuple):
    changed: list[Scenario]
    dropped: list[Scenario]
    renamed: list[tuple[Scenario, Scenario]]
    used: set[ScenarioEdit]
    errors: list[Problem]


def effects_of(delta: Delta, base: Sequence[Block], applied: Applied, edits: Edits) -> Effects:
    effects = Effects([], [], [], set(), [])
    modified = {applied.subjects.get(block.line) for block in delta.modified}
    for index, after in enumerate(applied.results):
        before = base[index] if index < len(base) else None
        if before and after and index in modified:
            _compare(effects, delta, before, after, edits_for(edits, before, after))
        elif before and after and before.name != after.name:
            for scenario in scenarios_of(delta.capability, spec_file(delta.path), before):
                effects.renamed.append((scenario, scenario._replace(requirement=after.name)))
        elif before and not after:
            effects.dropped.extend(scenarios_of(delta.capability, spec_file(delta.path), before))
        elif after and not before:
            effects.changed.extend(scenarios_of(delta.capability, delta.file, after))
    return effects


def _compare(effects: Effects, delta: Delta, before: Block, after: Block, edits: Edits) -> None:
    old, new = parts(before)[1], parts(after)[1]
    old_places = scenarios_of(delta.capability, spec_file(delta.path), before)
    new_places = scenarios_of(delta.capability, delta.file, after)
    lineage, used, lost = declared_lineage(old, new, edits)
    effects.used.update(used)
    unchanged = {later for earlier, later in lineage.items() if old[earlier].wording == new[later].wording}
    effects.changed.extend(place for index, place in enumerate(new_places) if index not in unchanged)
    for index, place in enumerate(old_places):
        if index not in lineage:
            effects.dropped.append(place)
        elif (after.name, new[lineage[index]].name) != (before.name, place.name):
            effects.renamed.append((place, new_places[lineage[index]]))
    kept = set(lineage.values())
    fresh = [block.name for index, block in enumerate(new) if index not in kept]
    heir = fresh[0] if len(fresh) == len(lost) == 1 else "NEW NAME"
    effects.errors.extend(_undeclared_loss(delta.file, after, scenario.name, heir) for scenario in lost)


def _undeclared_loss(file: str, requirement: Block, scenario: str, heir: str) -> Problem:
    old, new = (json.dumps(name, ensure_ascii=False) for name in (scenario, heir))
    entries = f"`scenarios: [{{rename: {old}, to: {new}}}]` or `scenarios: [{{drop: {old}, why: REASON}}]`"
    fix = f"Copy the scenario back in, or declare it in claims.yaml: {entries}. An entry may name its `requirement:`."
    return Problem(file, requirement.line, f'MODIFIED "{requirement.name}" drops the scenario "{scenario}"', fix)


def idle_edits(file: str, claims: bytes, edits: Edits) -> Iterator[Problem]:
    lines = decode(claims[:SIZE_LIMIT]).split("\n") if edits else []
    for edit in edits:
        key = "drop" if edit.to is None else "rename"
        line = next((number for number, text in enumerate(lines, 1) if key in text and edit.scenario in text), 1)
        which = "no MODIFIED requirement" + (f' named "{edit.requirement}"' if edit.requirement else "")
        does = f'drops "{edit.scenario}"' if edit.to is None else f'has "{edit.to}" in place of "{edit.scenario}"'
        fix = "Spell the names as the spec and the delta do, or delete this entry of `scenarios:`."
        yield Problem(file, line, f"the declared {key} matches nothing: {which} {does}", fix)
