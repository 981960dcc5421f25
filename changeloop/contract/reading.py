"""Reading a contract's files out of git. This is the slow part, whose answer `contract_in` remembers."""

import hashlib
import re
from collections.abc import Iterator, Mapping

from changeloop.contract import kinds
from changeloop.contract.contract import Contract, Scenario
from changeloop.contract.schema import Claims
from changeloop.contract.spec_files import SpecFiles
from changeloop.contract.validation import read_claims
from changeloop.errors import Invalid, Problem
from changeloop.git import trees
from changeloop.git.process import Git
from changeloop.openspec import outline
from changeloop.openspec.merge import ScenarioEdit, merge, touched_specs
from changeloop.openspec.unmerged import unmerged_requirements
from changeloop.openspec.validate import validate_change
from changeloop.store import records

PLACEHOLDER = "FILL-IN"


def read_contract(git: Git, change_id: str, tree: str, base_tree: str) -> Contract:
    folder = kinds.contract_folder(change_id)
    entries = trees.listing(git, tree, [f"{folder}/"])
    files = {path.removeprefix(f"{folder}/"): content for path, content in trees.read(git, entries).items()}
    main_specs = SpecFiles(git, base_tree)
    errors = [*_linked_deltas(folder, entries), *main_specs.faults(touched_specs(files))]
    errors += _missing_or_unfilled(folder, files)
    declared = Claims([])
    claim_lines: list[int] = []
    if "claims.yaml" in files:
        try:
            declared, claim_lines = read_claims(f"{folder}/claims.yaml", files["claims.yaml"])
        except Invalid as error:
            errors += error.problems
    specs = main_specs.read(touched_specs(files))
    edits = scenario_edits(declared)
    verdict = validate_change(change_id, files, specs, edits=edits, require_deltas=False)
    merged = merge(change_id, files, specs, edits=edits)
    plain = {name: outline.without_ticks(text) if name == "tasks.md" else text for name, text in files.items()}
    return Contract(
        change=change_id,
        tree=None,
        digest=records.digest({name: hashlib.sha256(text).hexdigest() for name, text in plain.items()}),
        why=_why(files.get("proposal.md", b"")),
        declared=declared,
        claim_lines=claim_lines,
        has_deltas=bool(merged.requirements),
        scenarios=[Scenario(*found[:3]) for found in outline.delta_scenarios(change_id, files)],
        changed={Scenario(*found[:3]): (found.file, found.line) for found in merged.changed},
        dropped=[Scenario(*found[:3]) for found in merged.dropped],
        renamed=[(Scenario(*old[:3]), Scenario(*new[:3])) for old, new in merged.renamed],
        requirements=merged.requirements,
        errors=errors + verdict.errors,
        warnings=verdict.warnings,
        unmerged=list(unmerged_requirements(change_id, files)),
    )


def specs_for(git: Git, tree: str, change: Mapping[str, bytes]) -> dict[str, bytes]:
    """The main specs that a change's deltas apply to."""
    return SpecFiles(git, tree).read(touched_specs(change))


def scenario_edits(declared: Claims) -> list[ScenarioEdit]:
    return [ScenarioEdit(row.rename or row.drop or "", row.to, row.requirement) for row in declared.scenarios]


def _linked_deltas(folder: str, entries: Mapping[str, trees.Entry]) -> Iterator[Problem]:
    for path, entry in entries.items():
        if entry.mode == trees.LINK_MODE and f"{path}/".startswith(f"{folder}/specs/"):
            message = "This is a link, which would be neither merged nor archived with its content."
            yield Problem(path, None, message, "Put the delta itself there.")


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
            fix = "Fill it in, or delete the file."
            yield Problem(f"{folder}/{name}", line, f"`{PLACEHOLDER}` is still here.", fix)


def _why(proposal: bytes) -> str:
    text = "\n".join(proposal.decode("utf-8-sig", errors="replace").splitlines())
    section = re.search(r"^##[ \t]+Why[ \t]*$(.*?)(?=^##? |^<!--|\Z)", text, re.MULTILINE | re.DOTALL | re.IGNORECASE)
    return section[1].strip()[:4000] if section else ""
