"""`cl spec trace`: each scenario of the target's specs, the change that landed it, and the tests that prove it."""

import re
from collections.abc import Collection

from changeloop.change.branches import current_target
from changeloop.change.standing import Standing, standing_claims
from changeloop.contract import kinds, patterns
from changeloop.contract.config import config_in
from changeloop.contract.contract import Scenario
from changeloop.git import trees
from changeloop.openspec import outline
from changeloop.store.project import Project
from changeloop.store.records import Json


def trace(project: Project, target: str | None = None) -> Json:
    target, tip = current_target(project, target)
    specs = trees.read_folder(project.git, tip.tree, kinds.SPECS)
    live = [
        Scenario(*found[:3])
        for path in specs
        if path.endswith("/spec.md")
        for found in outline.scenarios(path, specs[path])
    ]
    standing = standing_claims(project, tip.tree)
    gone = _gone(
        project, tip.tree, {test for scenario in live if scenario in standing for test in standing[scenario].tests}
    )
    rows = [_row(scenario, standing.get(scenario), gone) for scenario in live]
    counts = {status: sum(row["status"] == status for row in rows) for status in ("tested", "untested", "test-gone")}
    return {"target": target, "scenarios": rows, "counts": counts}


def _row(scenario: Scenario, standing: Standing | None, gone: Collection[str]) -> Json:
    tests = standing.tests if standing else []
    lost = [test for test in tests if test in gone]
    return {
        "capability": scenario.capability,
        "requirement": scenario.requirement,
        "scenario": scenario.name,
        "change": standing and standing.change,
        "check": standing and standing.check,
        "tests": tests,
        "gone": lost,
        "status": "test-gone" if lost else "tested" if tests else "untested",
    }


def _gone(project: Project, tree: str, tests: set[str]) -> set[str]:
    """A test is looked for by its name: in its own file, and then in the others, to which it may have moved."""
    files = patterns.files_of(project, tree)
    own = trees.read(
        project.git, {path: files[path] for path in {test.partition("::")[0] for test in tests} & files.keys()}
    )
    missing = {test for test in tests if not _is_named(test, own.get(test.partition("::")[0], b""))}
    if not missing:
        return missing
    config = config_in(project, tree)
    others = trees.read(
        project.git, {path: files[path] for path in kinds.test_files(config.tests if config else None, files)}
    )
    everything = b"\n".join(others.values())
    return {test for test in missing if not _is_named(test, everything)}


def _is_named(test: str, source: bytes) -> bool:
    name = re.escape(test.rpartition("::")[2].encode(errors="replace"))
    return bool(re.search(rb"(?<!\w)" + name + rb"(?!\w)", source))
