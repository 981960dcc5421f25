"""Edits that go around the contract, straight into the specs or the archive."""

from collections.abc import Iterator

from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.proof.findings import Finding
from changeloop.store import records
from changeloop.store.project import Project


def findings_of(project: Project, position: Position) -> Iterator[Finding]:
    archived = {path: sides for path, sides in position.diff.items() if path.startswith(f"{kinds.ARCHIVE}/")}
    if archived := {path: sides for path, sides in archived.items() if not path.endswith("/.gitkeep")}:
        message = f"The change edits the archive, which only Land writes: {listing(archived)}."
        yield Finding(
            "archive-edited", "", message, "Take the edit back.", True, next(iter(archived)), records.digest(archived)
        )
    for path in position.diff:
        if (
            path.startswith(f"{kinds.SPECS}/")
            and path.endswith("/spec.md")
            and (names := _undeclared(project, position, path))
        ):
            message = f"The change edits {listing(f'“{name}”' for name in names)} in {path} directly."
            delta = f"{kinds.contract_folder(position.change.id)}/specs/{path.removeprefix(f'{kinds.SPECS}/')}"
            fix = f"Take the edit back, and make it in {delta}. Land merges that into the spec."
            yield Finding("spec-edited", path, message, fix, True, path, records.digest(position.diff[path]))


def _undeclared(project: Project, position: Position, path: str) -> list[str]:
    """The requirements that are edited directly, other than into just what the deltas make of them."""
    from changeloop.contract.reading import scenario_edits, specs_for
    from changeloop.openspec.merge import merge
    from changeloop.openspec.outline import edited_requirements

    git, change_id = project.git, position.change.id
    old, new = (trees.read_file(git, tree, path) for tree in (position.base.tree, position.tree))
    files = trees.read_folder(git, position.tree, kinds.contract_folder(change_id))
    merged = merge(
        change_id, files, specs_for(git, position.base.tree, files), edits=scenario_edits(position.contract.declared)
    )
    unlike_declared = edited_requirements(merged.specs.get(path.removeprefix(f"{kinds.SPECS}/"), old), new)
    return [name for name in edited_requirements(old, new) if name in unlike_declared]
