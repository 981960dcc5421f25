"""`cl spec trace`: each scenario of the target's specs, the change that landed it, and the tests that prove it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change.archive import LandedClaim, landed_claims
from changeloop.change.branches import current_target
from changeloop.contract import kinds, patterns
from changeloop.contract.config import config_in
from changeloop.contract.contract import Scenario
from changeloop.contract.spec_files import SpecFiles
from changeloop.git import trees
from changeloop.openspec import outline
from changeloop.store.project import Project


class TracedScenario(NamedTuple):
    capability: str
    requirement: str
    scenario: str
    change: str | None = None
    check: str | None = None
    tests: Sequence[str] = ()
    gone: Sequence[str] = ()
    status: str = "untested"


class Trace(NamedTuple):
    target: str
    scenarios: list[TracedScenario]
    counts: dict[str, int]  # by status


def trace(project: Project, target: str | None = None) -> Trace:
    target, tip = current_target(project, target)
    scenarios: list[Scenario] = []
    for path, content in SpecFiles(project.git, tip.tree).read().items():
        if path.endswith("/spec.md"):
            scenarios += (Scenario(*found[:3]) for found in outline.scenarios(path, content))
    claims = landed_claims(project, tip.tree)
    gone = _gone(project, tip.tree, {test for each in claims.keys() & scenarios for test in claims[each].tests})
    rows = [_row(scenario, claims.get(scenario), gone) for scenario in scenarios]
    counts = {status: sum(row.status == status for row in rows) for status in ("tested", "untested", "test-gone")}
    return Trace(target, rows, counts)


def _row(scenario: Scenario, claim: LandedClaim | None, gone: set[str]) -> TracedScenario:
    row = TracedScenario(scenario.capability, scenario.requirement, scenario.name)
    if claim:
        row = row._replace(change=claim.change, check=claim.check, tests=claim.tests)
    if lost := [test for test in row.tests if test in gone]:
        return row._replace(status="test-gone", gone=lost)
    return row._replace(status="tested") if row.tests else row


def _gone(project: Project, tree: str, tests: set[str]) -> set[str]:
    """A test is looked for by its name: in its own file, and then in the others, to which it may have moved."""
    files = patterns.files_of(project, tree)
    paths = {test.partition("::")[0] for test in tests} & files.keys()
    own = trees.read(project.git, {path: files[path] for path in paths})
    missing = {test for test in tests if not _is_named(test, own.get(test.partition("::")[0], b""))}
    if not missing:
        return missing
    config = config_in(project, tree)
    others = kinds.test_files(config.tests if config else None, files)
    everything = b"\n".join(trees.read(project.git, {path: files[path] for path in others}).values())
    return {test for test in missing if not _is_named(test, everything)}


def _is_named(test: str, source: bytes) -> bool:
    name = re.escape(test.rpartition("::")[2].encode(errors="replace"))
    return bool(re.search(rb"(?<!\w)" + name + rb"(?!\w)", source))
