"""Edits that go around the contract, straight into the specs or the archive."""

from collections.abc import Iterator

from changeloop.change.position import Position
from changeloop.contract import kinds, reading
from changeloop.contract.spec_files import SpecFiles
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.openspec import merge, outline
from changeloop.proof.findings import Finding
from changeloop.store import records
from changeloop.store.project import Project


def findings_of(project: Project, position: Position) -> Iterator[Finding]:
    archived = {path: sides for path, sides in position.diff.items() if path.startswith(f"{kinds.ARCHIVE}/")}
    if archived := {path: sides for path, sides in archived.items() if not path.endswith("/.gitkeep")}:
        message = f"The change edits the archive, which only Land writes: {listing(archived)}."
        place, basis = next(iter(archived)), records.digest(archived)
        yield Finding("archive-edited", "", message, "Take the edit back.", place=place, basis=basis)
    base = position.base.tree
    has_links = project.cache.remember(("specs have links", base), lambda: SpecFiles(project.git, base).has_links)
    if has_links or any(f"{path}/".startswith(f"{kinds.SPECS}/") for path in position.diff):
        before, after = SpecFiles(project.git, base), SpecFiles(project.git, position.tree)
        yield from _edited_specs(project, position, before, after)
        yield from _redirected_deltas(position, before, after)


def _edited_specs(project: Project, position: Position, before: SpecFiles, after: SpecFiles) -> Iterator[Finding]:
    old, new = before.entries(), after.entries()
    for name in sorted(old.keys() | new.keys()):
        sides = trees.Difference(old.get(name), new.get(name))
        if sides.old == sides.new or not f"/{name}".endswith("/spec.md"):
            continue
        if names := _undeclared(project, position, name, before.read([name]).get(name), after.read([name]).get(name)):
            path = after.place(name) or f"{kinds.SPECS}/{name}"
            message = f"The change edits {listing(f'“{each}”' for each in names)} in {path} directly."
            delta = f"{kinds.contract_folder(position.change.id)}/specs/{name}"
            fix = f"Take the edit back, and make it in {delta}. Land merges that into the spec."
            yield Finding("spec-edited", path, message, fix, True, path, records.digest(sides))


def _redirected_deltas(position: Position, before: SpecFiles, after: SpecFiles) -> Iterator[Finding]:
    """A link of the change's own would have Land write to a path that its diff does not show."""
    for name in sorted({f"{capability}/spec.md" for capability, _ in position.contract.requirements}):
        path = f"{kinds.SPECS}/{name}"
        if after.place(name) not in (path, before.place(name)):
            message = f"The change has a delta for {path}, and also makes that lead elsewhere through a link."
            yield Finding("spec-relinked", path, message, "Commit the link on the target, then sync.", place=path)


def _undeclared(project: Project, position: Position, spec: str, old: bytes | None, new: bytes | None) -> list[str]:
    """The requirements that are edited directly, other than into just what the deltas make of them."""
    git, change_id = project.git, position.change.id
    files = trees.read_folder(git, position.tree, kinds.contract_folder(change_id))
    base_specs = reading.specs_for(git, position.base.tree, files)
    merged = merge.merge(change_id, files, base_specs, edits=reading.scenario_edits(position.contract.declared))
    unlike_declared = outline.edited_requirements(merged.specs.get(spec, old), new)
    return [name for name in outline.edited_requirements(old, new) if name in unlike_declared]
