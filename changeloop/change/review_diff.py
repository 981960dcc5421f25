"""What a person is shown of a change's diff, and what they saw last time."""

from typing import NamedTuple

from changeloop.change.evaluation import Evaluation
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.git import trees
from changeloop.store import records, work
from changeloop.store.project import Project

_MOST_NAMED_PATHS = 500


class Diff(NamedTuple):
    counts: dict[str, tuple[int, int]]
    patch: str


def whole_diff(project: Project, position: Position) -> Diff:
    """Code first, then the contract. The claims are shown by themselves."""
    counts = trees.line_counts(project.git, position.base.tree, position.tree)
    counts.pop(position.contract.claims_file, None)
    parts = ([":(exclude)openspec"], ["openspec", f":(exclude){position.contract.claims_file}"])
    patch = "".join(trees.patch(project.git, position.base.tree, position.tree, *part) for part in parts)
    return Diff(dict(sorted(counts.items(), key=lambda row: row[0].startswith("openspec/"))), patch)


def since_last_look(project: Project, position: Position) -> tuple[str, Diff] | None:
    """The time of that look, and what has changed since. What a sync brought in from the target is left out."""
    seen = work.recall(project, position.change.id, "seen")
    paths = {*seen.get("paths", ()), *position.diff}
    if not seen or seen["tree"] == position.tree:
        return None
    if len(paths) > _MOST_NAMED_PATHS or not trees.exists(project.git, seen["tree"]):
        return None
    changed = trees.line_counts(project.git, seen["tree"], position.tree)
    counts = {path: count for path, count in changed.items() if path in paths}
    patch = ""
    if counts:
        patch = trees.patch(project.git, seen["tree"], position.tree, *(f":(literal){path}" for path in counts))
    return seen["time"], Diff(counts, patch)


def contract_since_approval(project: Project, evaluation: Evaluation) -> str:
    approval, contract = evaluation.decisions.last("approve"), evaluation.position.contract
    if not approval or not contract.tree or evaluation.decisions.on_contract("approve", contract.digest):
        return ""
    return trees.patch(project.git, approval.tree, contract.tree)


def contract_files(project: Project, position: Position) -> dict[str, str]:
    files = trees.read_folder(project.git, position.tree, kinds.contract_folder(position.change.id))
    order = sorted(files, key=lambda name: (name != "proposal.md", name == "claims.yaml", name))
    return {name: files[name].decode("utf-8-sig", errors="replace") for name in order}


def note_look(project: Project, position: Position) -> None:
    project.refs.pin(f"seen/{position.change.id}", position.tree)
    seen = {"tree": position.tree, "paths": list(position.diff), "time": records.now()}
    work.note(project, position.change.id, "seen", seen)
