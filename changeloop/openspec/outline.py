"""What specs and deltas contain, for callers that need names and places but no verdict."""

from collections import Counter
from collections.abc import Mapping

from changeloop.openspec.blocks import Scenario, scenarios_of
from changeloop.openspec.delta import parse_delta
from changeloop.openspec.folder import change_file, touched_specs
from changeloop.openspec.spec import capability_of, requirements_in, spec_file
from changeloop.openspec.tasks import without_ticks
from changeloop.openspec.text import too_large

__all__ = ["delta_scenarios", "edited_requirements", "requirement_names", "scenarios", "without_ticks"]


def scenarios(path: str, content: bytes) -> list[Scenario]:
    capability, file = capability_of(path), spec_file(path)
    return [scenario for block in requirements_in(content) for scenario in scenarios_of(capability, file, block)]


def requirement_names(content: bytes) -> list[str]:
    return [block.name for block in requirements_in(content)]


def edited_requirements(old: bytes | None, new: bytes | None) -> list[str]:
    """The requirements that a direct edit to a main spec adds, removes or rewords."""
    if old == new:
        return []
    if any(too_large(content or b"") for content in (old, new)):
        return ["(all: the spec is too large to compare)"]
    before, after = (Counter((block.name, block.wording) for block in requirements_in(each)) for each in (old, new))
    return list(dict.fromkeys(name for name, _ in (before - after) + (after - before)))


def delta_scenarios(change_id: str, change: Mapping[str, bytes]) -> list[Scenario]:
    """The scenarios under ADDED and MODIFIED, even of a delta that is not valid."""
    found = []
    for path in touched_specs(change):
        if not too_large(content := change[f"specs/{path}"]):
            delta = parse_delta(path, change_file(change_id, f"specs/{path}"), content)
            for block in sorted([*delta.added, *delta.modified], key=lambda block: block.line):
                found += scenarios_of(delta.capability, delta.file, block)
    return found
