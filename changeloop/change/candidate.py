"""Building the tree that would land, in the object store."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.contract.config import config_in
from changeloop.contract.reading import scenario_edits, specs_for
from changeloop.contract.spec_files import SpecFiles
from changeloop.errors import Invalid, Problem, Refusal, listing
from changeloop.git import trees
from changeloop.git.merge import Merge, merge_trees
from changeloop.openspec.merge import merge, touched_specs
from changeloop.store.project import Project


class Candidate(NamedTuple):
    tree: str  # without its proof.json
    own_paths: list[str]
    archive: str


def build(project: Project, position: Position, onto: str, archive: str | None = None) -> Candidate:
    """The tree `onto` merged with the snapshot, the deltas merged into the specs, and the contract archived."""
    git, change_id = project.git, position.change.id
    folder, archive = kinds.contract_folder(change_id), archive or kinds.archive_folder(change_id)
    tree, conflicts = merged_code(project, position, onto)
    contract = trees.listing(git, position.tree, [f"{folder}/"])
    there = trees.listing(git, tree, [f"{folder}/", f"{archive}/"])
    if any(path.startswith(f"{archive}/") for path in there):
        message = f"{archive} exists on {position.change.target} already."
        raise Refusal("archive-taken", message, "Move that folder away.")
    if there != contract:
        conflicts.append(folder)
    problems = [Problem(path, None, "Both sides changed it.", "") for path in conflicts]
    if kinds.CONFIG_FILE in position.diff and not conflicts:
        problems += _faults_of_config(project, tree)
    files = {path.removeprefix(f"{folder}/"): content for path, content in trees.read(git, contract).items()}
    main_specs = SpecFiles(git, tree)
    problems += main_specs.faults(touched_specs(files))
    base_specs, specs = specs_for(git, position.base.tree, files), main_specs.read(touched_specs(files))
    merged = merge(change_id, files, specs, base=base_specs, edits=scenario_edits(position.contract.declared))
    if problems := [*problems, *merged.errors, *merged.conflicts]:
        raise conflict(position, problems)
    edits: dict[str, trees.Entry | bytes | None] = dict.fromkeys(contract)
    edits |= dict.fromkeys(_landed_contracts(project, position, onto))
    edits |= {archive + path.removeprefix(folder): entry for path, entry in contract.items()}
    edits |= main_specs.edits(merged.specs)
    own_paths = position.work if tree == position.tree else list(trees.differences(git, onto, tree))
    return Candidate(trees.edited(git, tree, edits), own_paths, archive)


def merged_code(project: Project, position: Position, onto: str) -> Merge:
    if onto == position.base.tree:
        return Merge(position.tree, [])
    return merge_trees(project.git, project.common, base=position.base.tree, target=onto, change=position.tree)


def conflict(position: Position, problems: Sequence[Problem]) -> Refusal:
    change = position.change
    places = listing(dict.fromkeys(problem.file for problem in problems), 20)
    message = f"{change.id} conflicts with {change.target} in {places}. Nothing has moved."
    fix = f"Run `cl change sync {change.id}`, and resolve the conflicts in the sandbox."
    return Refusal("conflict", message, fix, [problem._replace(fix="") for problem in problems])


def _landed_contracts(project: Project, position: Position, onto: str) -> list[str]:
    """A change that began on another's branch contains that one's contract, which is in the archive by now."""
    others = {path: path.split("/")[2] for path in position.work if path.startswith(f"{kinds.CHANGES}/")}
    if not others:
        return []
    archived = {name[len("YYYY-MM-DD-") :] for name in trees.children(project.git, onto, kinds.ARCHIVE)}
    return [path for path, name in others.items() if name in archived]


def _faults_of_config(project: Project, tree: str) -> list[Problem]:
    try:
        config_in(project, tree)
    except Invalid as error:
        return error.problems
    return []
