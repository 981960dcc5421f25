"""Reading a contract's files out of git. This is the slow part, whose answer `contract_in` remembers."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from changeloop.contract import kinds
from changeloop.contract.validation import read_claims
from changeloop.errors import Invalid, Problem
from changeloop.git import trees
from changeloop.git.process import Git
from changeloop.openspec import outline
from changeloop.openspec.merge import ScenarioEdit, merge, touched_specs
from changeloop.openspec.validate import validate_change
from changeloop.store import records
from changeloop.store.records import Json

PLACEHOLDER = "FILL-IN"


def read_contract(git: Git, change_id: str, tree: str, base_tree: str) -> Json:
    folder = kinds.contract_folder(change_id)
    files = trees.read_folder(git, tree, folder)
    errors = list(_missing_or_unfilled(folder, files))
    declared: Json | None = None
    claim_lines: list[int] = []
    if "claims.yaml" in files:
        try:
            declared, claim_lines = read_claims(f"{folder}/claims.yaml", files["claims.yaml"])
        except Invalid as error:
            errors += error.problems
    specs = specs_for(git, base_tree, files)
    edits = scenario_edits(declared)
    verdict = validate_change(change_id, files, specs, edits=edits, require_deltas=False)
    merged = merge(change_id, files, specs, edits=edits)
    plain = {name: outline.without_ticks(text) if name == "tasks.md" else text for name, text in files.items()}
    return {
        "digest": records.digest({name: hashlib.sha256(text).hexdigest() for name, text in plain.items()}),
        "why": _why(files.get("proposal.md", b"")),
        "declared": declared,
        "claim_lines": claim_lines,
        "has_deltas": bool(merged.requirements),
        "scenarios": outline.delta_scenarios(change_id, files),
        "changed": merged.changed,
        "dropped": merged.dropped,
        "renamed": merged.renamed,
        "requirements": merged.requirements,
        "errors": errors + verdict.errors,
        "warnings": verdict.warnings,
    }


def specs_for(git: Git, tree: str, change: Mapping[str, bytes]) -> dict[str, bytes]:
    """The main specs that a change's deltas apply to."""
    return trees.read_folder(git, tree, kinds.SPECS, touched_specs(change))


def scenario_edits(declared: Any) -> list[ScenarioEdit]:
    rows = declared["scenarios"] if declared else []
    return [ScenarioEdit(row["rename"] or row["drop"], row["to"], row["requirement"]) for row in rows]


def _missing_or_unfilled(folder: str, files: Mapping[str, bytes]) -> Iterator[Problem]:
    for name, purpose in (("proposal.md", "a `## Why` section"), ("claims.yaml", "a `claims:` list")):
        if name not in files:
            fix = f"Write it, with {purpose}. If it is there, see that git does not ignore it."
            yield Problem(f"{folder}/{name}", None, "The file is missing.", fix)
    if "proof.json" in files:
        yield Problem(f"{folder}/proof.json", None, "Only Land writes this file.", "Delete it.")
    for name, content in files.items():
        if name.startswith("specs/") and (position := content.find(PLACEHOLDER.encode())) >= 0:
            line = content[:position].count(b"\n") + 1
            yield Problem(
                f"{folder}/{name}", line, f"`{PLACEHOLDER}` is still here.", "Fill it in, or delete the file."
            )


def _why(proposal: bytes) -> str:
    text = "\n".join(proposal.decode("utf-8-sig", errors="replace").splitlines())
    section = re.search(r"^##[ \t]+Why[ \t]*$(.*?)(?=^##? |^<!--|\Z)", text, re.MULTILINE | re.DOTALL | re.IGNORECASE)
    return section[1].strip()[:4000] if section else ""
