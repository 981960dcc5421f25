"""Landed claims: which change brought each scenario, and the tests that proved it, as the archive records them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.contract.contract import Contract, Scenario
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

_SCENARIO = dict.fromkeys(Scenario._fields, str)
_PLACED = {"change": str, "landed": str, "order": int}
_PROVED = {
    "specs": {"dropped": [_SCENARIO], "renamed": [(_SCENARIO, _SCENARIO)]},
    "claims": [{"check": str, "status": str, "tests": [str], "scenarios": [_SCENARIO]}],
}


class Standing(NamedTuple):
    change: str
    check: str
    tests: list[str]


def standing_claims(project: Project, tree: str) -> dict[Scenario, Standing]:
    archive = trees.ids_at(project.git, tree, [kinds.ARCHIVE])
    rows = project.remember(("standing", archive), lambda: list(_replay(proofs_in(project, tree)).items()))
    return {Scenario(*scenario): Standing(*standing) for scenario, standing in rows}


def proofs_in(project: Project, tree: str) -> list[Json]:
    """Each proof.json in the archive, in the order of landing."""
    entries = trees.listing(project.git, tree, [f"{kinds.ARCHIVE}/"])
    files = trees.read(project.git, {path: entry for path, entry in entries.items() if path.endswith("/proof.json")})
    proofs = []
    for path, content in files.items():
        with suppress(Damaged):
            proofs.append(records.parse(content, path) | {"folder": path.rpartition("/")[0]})
    return sorted(
        (proof for proof in proofs if _fits(proof, _PLACED)), key=lambda each: (each["landed"], each["order"])
    )


def malformed_part(proof: Json) -> str | None:
    """The first field of a proof.json that is not as cl writes it, among those that say what it proved."""
    return next((field for field, shape in _PROVED.items() if not _fits(proof.get(field), shape)), None)


def orphans(project: Project, base_tree: str, contract: Contract, retired: Sequence[Result]) -> Iterator[Finding]:
    """A scenario that stays as it is must keep its test, or get a claim anew."""
    if not retired:
        return
    claimed = {scenario for claim in contract.claims if claim.tests for scenario in contract.scenarios_of(claim)}
    answered = {
        *contract.changed,
        *contract.dropped,
        *claimed,
        *(old for old, new in contract.renamed if new in claimed),
    }
    answered.update(old for old, new in contract.renamed if new in contract.changed)
    for scenario, standing in standing_claims(project, base_tree).items():
        lost = [test for test in standing.tests if any(_is_same(project, base_tree, test, each) for each in retired)]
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

    return project.remember(("has left", tree, recorded, test.file), has_left)


def _is_live(project: Project, tree: str, scenario: Scenario) -> bool:
    def live() -> list[tuple[str, ...]]:
        from changeloop.openspec.outline import scenarios

        path = f"{scenario.capability}/spec.md"
        return [
            found[:3] for found in scenarios(path, trees.read_file(project.git, tree, f"{kinds.SPECS}/{path}") or b"")
        ]

    return scenario in map(tuple, project.remember(("scenarios", tree, scenario.capability), live))


def _replay(proofs: Sequence[Json]) -> dict[Scenario, Standing]:
    standing: dict[Scenario, Standing] = {}
    for proof in proofs:
        if malformed_part(proof):
            continue
        for dropped in proof["specs"]["dropped"]:
            standing.pop(_scenario(dropped), None)
        moves = [(_scenario(old), _scenario(new)) for old, new in proof["specs"]["renamed"]]
        standing |= {new: standing.pop(old) for old, new in moves if old in standing}
        proven: dict[Scenario, Standing] = {}
        for claim in proof["claims"]:
            for scenario in map(_scenario, claim["scenarios"]):
                earlier = proven[scenario].tests if scenario in proven else []
                tests = claim["tests"] if claim["status"] == "pass" else []
                proven[scenario] = Standing(proof["change"], claim["check"], list(dict.fromkeys([*earlier, *tests])))
        standing |= proven
    return standing


def _scenario(row: Json) -> Scenario:
    return Scenario(*(row[field] for field in Scenario._fields))


def _fits(value: object, shape: object) -> bool:
    """A shape is a type, a dict of required fields, a list of one shape for every item, or a tuple of one for each."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_fits(value.get(field), part) for field, part in shape.items())
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, tuple):
        return isinstance(value, list) and len(value) == len(shape) and all(map(_fits, value, shape))
    return type(value) is shape
