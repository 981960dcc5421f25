"""What a person is shown of a change's diff, and what they saw last time."""

from typing import NamedTuple

from changeloop.change import reviewed
from changeloop.change.evaluation import Evaluation
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.git import trees
from changeloop.store import records, work
from changeloop.store.project import Project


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


def since(project: Project, position: Position, snapshot: str, base: str) -> Diff | None:
    """What has changed since an earlier snapshot, if git still has that. What a sync brought in is left out."""
    then = reviewed.on_present_base(project, position, snapshot, base)
    if not then:
        return None
    trees_to_compare = then.tree, position.tree
    return Diff(trees.line_counts(project.git, *trees_to_compare), trees.patch(project.git, *trees_to_compare))


def since_last_look(project: Project, position: Position) -> tuple[str, Diff] | None:
    """The time at which a person was last shown the diff, and what has changed since."""
    seen = work.recall(project, position.change.id, "seen")
    if "base" not in seen or seen["tree"] == position.tree:
        return None
    diff = since(project, position, seen["tree"], seen["base"])
    return (seen["time"], diff) if diff else None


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
    seen = {"tree": position.tree, "base": position.base.tree, "time": records.now()}
    work.note(project, position.change.id, "seen", seen)
