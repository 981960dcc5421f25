"""Landed claims: which change brought each scenario, and the tests that proved it, as the archive records them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.change import proof_file
from changeloop.change.proof_file import ProofFile
from changeloop.contract import kinds, spec_files
from changeloop.contract.contract import Contract, Scenario
from changeloop.errors import Invalid, Refusal, listing
from changeloop.git import trees
from changeloop.openspec import outline
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged


class LandedClaim(NamedTuple):
    change: str
    check: str
    tests: list[str]


def landed_claims(project: Project, tree: str) -> dict[Scenario, LandedClaim]:
    archive = trees.ids_at(project.git, tree, [kinds.ARCHIVE])
    return project.cache.remember(("landed claims", archive), lambda: _replay(proofs_in(project, tree)[0]))


def proofs_in(project: Project, tree: str) -> tuple[list[ProofFile], list[Refusal]]:
    """Each proof.json in the archive, in the order of landing, and why any others cannot be read."""
    entries = trees.listing(project.git, tree, [f"{kinds.ARCHIVE}/"])
    files = trees.read(project.git, {path: entry for path, entry in entries.items() if path.endswith("/proof.json")})
    proofs = []
    faults: list[Refusal] = []
    for path, content in files.items():
        try:
            proofs.append(proof_file.parse(content, path))
        except (Damaged, Invalid) as fault:
            faults.append(fault)
    return sorted(proofs, key=lambda proof: (proof.landed, proof.order)), faults


def orphans(project: Project, base_tree: str, contract: Contract, retired: Sequence[Result]) -> Iterator[Finding]:
    """A scenario that stays as it is must keep its test, or get a claim anew."""
    if not retired:
        return
    claimed = {scenario for claim in contract.claims if claim.tests for scenario in contract.scenarios_of(claim)}
    answered = {*contract.changed, *contract.dropped, *claimed}
    answered.update(old for old, new in contract.renamed if new in claimed or new in contract.changed)
    for scenario, claim in landed_claims(project, base_tree).items():
        lost = [test for test in claim.tests if any(_is_same(project, base_tree, test, each) for each in retired)]
        if lost and scenario not in answered and _is_live(project, base_tree, scenario):
            message = f"The change retires {listing(lost)}, which proves the scenario “{scenario.name}”."
            fix = f"Change or remove that scenario in a delta: it belongs to the requirement “{scenario.requirement}”."
            place = f"{kinds.SPECS}/{scenario.capability}/spec.md"
            yield Finding("scenario-orphaned", scenario.name, message, fix, True, place, records.digest(scenario, lost))


def _is_same(project: Project, tree: str, recorded: str, test: Result) -> bool:
    """The archive has a test's id as of its landing. It may have moved to another class or file since."""
    if not f"::{recorded}".endswith(f"::{test.function}"):
        return False
    if recorded == test._replace(name=test.function).id:
        return True
    home = recorded.removesuffix(test.function).partition("::")[0]

    def has_left() -> bool:
        text = (trees.read_file(project.git, tree, home) or b"").decode(errors="replace") if home else ""
        if home == test.file:
            return text.count(test.function) == 1
        return test.function not in text

    return project.cache.remember(("has left", tree, recorded, test.file), has_left)


def _is_live(project: Project, tree: str, scenario: Scenario) -> bool:
    def live() -> list[Scenario]:
        path = f"{scenario.capability}/spec.md"
        content = spec_files.SpecFiles(project.git, tree).read([path]).get(path, b"")
        return [Scenario(*found[:3]) for found in outline.scenarios(path, content)]

    return scenario in project.cache.remember(("scenarios", tree, scenario.capability), live)


def _replay(proofs: Sequence[ProofFile]) -> dict[Scenario, LandedClaim]:
    landed: dict[Scenario, LandedClaim] = {}
    for proof in proofs:
        for dropped in proof.specs.dropped:
            landed.pop(dropped, None)
        landed |= {new: landed.pop(old) for old, new in proof.specs.renamed if old in landed}
        proven: dict[Scenario, LandedClaim] = {}
        for claim in proof.evidence.claims:
            for scenario in claim.scenarios:
                earlier = proven[scenario].tests if scenario in proven else []
                tests = claim.tests if claim.status == "pass" else []
                proven[scenario] = LandedClaim(proof.change, claim.check, list(dict.fromkeys([*earlier, *tests])))
        landed |= proven
    return landed
