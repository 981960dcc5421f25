"""A change's contract as it stands in a snapshot: its claims, what its deltas do, and what is wrong with it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.contract.schema import Claim, Claims, Config
from changeloop.errors import Problem, did_you_mean, listing


class Scenario(NamedTuple):
    capability: str
    requirement: str
    name: str


class Contract(NamedTuple):
    change: str
    tree: str | None  # of its folder
    digest: str  # ticks in tasks.md play no part
    why: str
    declared: Claims
    claim_lines: list[int]
    has_deltas: bool
    scenarios: list[Scenario]  # all that the deltas contain
    changed: dict[Scenario, tuple[str, int]]  # those that need a claim, with their places
    dropped: list[Scenario]
    renamed: list[tuple[Scenario, Scenario]]
    requirements: list[tuple[str, str]]
    errors: list[Problem]
    warnings: list[Problem]
    unmerged: list[Problem]  # requirements that will not reach the specs

    @property
    def claims(self) -> list[Claim]:
        return self.declared.claims

    @property
    def claims_file(self) -> str:
        return f"{kinds.contract_folder(self.change)}/claims.yaml"

    def scenarios_of(self, claim: Claim) -> list[Scenario]:
        """The scenarios that a claim's words fit. Those that the deltas change come before those they repeat."""
        fitting = [
            scenario
            for scenario in self.scenarios
            if _words(scenario.name) == _words(claim.scenario or "")
            and _words(claim.requirement or scenario.requirement) == _words(scenario.requirement)
        ]
        return list(dict.fromkeys([scenario for scenario in fitting if scenario in self.changed] or fitting))


NO_CONTRACT = Contract("", None, "", "", Claims([]), [], False, [], {}, [], [], [], [], [], [])


def faults(contract: Contract, config: Config, changed_paths: Iterable[str]) -> list[Problem]:
    """Everything that keeps the contract a draft."""
    if any(problem.file == contract.claims_file for problem in contract.errors):
        return contract.errors
    found = list(contract.errors)
    seen: set[str] = set()
    for claim, line in zip(contract.claims, contract.claim_lines, strict=True):
        found += (Problem(contract.claims_file, line, *fault) for fault in _faults_of(claim, contract, config, seen))
        seen.add(claim.id)
    claimed = {scenario for claim in contract.claims for scenario in contract.scenarios_of(claim)}
    for scenario, (file, line) in contract.changed.items():
        if scenario not in claimed:
            fix = f"Add a claim with `scenario: {scenario.name}` to {contract.claims_file}."
            found.append(Problem(file, line, f'The scenario "{scenario.name}" has no claim.', fix))
    if not contract.claims and (code := kinds.not_prose(changed_paths)):
        message = f"Only a change to prose may have no claims, and this one touches {listing(code)}."
        check = next((name for name, each in config.checks.items() if kinds.reports_tests(each)), "")
        fix = f"Add a claim. For a refactor or a dependency bump, `{{id: same, check: {check}, kind: kept}}` will do."
        fix = fix if check else "Add a claim. For a refactor, one with `kind: kept`."
        found.append(Problem(contract.claims_file, 1, message, fix))
    return found


def _faults_of(claim: Claim, contract: Contract, config: Config, seen: set[str]) -> Iterator[tuple[str, str]]:
    checks: Mapping[str, object] = {**config.checks, kinds.HUMAN: None}
    if claim.id in seen:
        yield f"Two claims are called `{claim.id}`.", "Give each its own id."
    if claim.check not in checks:
        yield f"There is no check `{claim.check}`.", did_you_mean(claim.check, checks)
    elif claim.tests and not kinds.reports_tests(config.checks[claim.check]):
        fix = f"Name a check that has a `report` in {kinds.CONFIG_FILE}, or leave `tests` out."
        yield f"The claim names tests, but the check `{claim.check}` reports none.", fix
    elif claim.is_of_every_test and not kinds.reports_tests(config.checks[claim.check]):
        yield f"The claim is about every test, but the check `{claim.check}` reports none.", "Add `says:` to it."
    elif claim.is_of_every_test and contract.declared.retires:
        yield (
            "The claim is that every test still passes, but the change retires some.",
            "Add `says:` and `tests:` to it.",
        )
    fitting = contract.scenarios_of(claim)
    if claim.scenario and not fitting:
        names = [scenario.name for scenario in contract.scenarios]
        fix = did_you_mean(claim.scenario, names) if names else "Write it in a delta spec, or use `says:` instead."
        yield f'The delta specs have no scenario "{claim.scenario}".', fix
    elif len({scenario.requirement for scenario in fitting}) > 1:
        requirements = listing([scenario.requirement for scenario in fitting])
        yield f'Several requirements have a scenario "{claim.scenario}".', f"Add `requirement:`, one of {requirements}."


def _words(name: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", name)).strip()
