"""The project's weakest gate: what most lowers the worth of a proof or raises its cost, and the edit that fixes it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from changeloop.contract import kinds, needs, patterns
from changeloop.contract.schema import Check, Config
from changeloop.contract.tree_files import TreeFiles
from changeloop.errors import listing
from changeloop.git.refs import Commit
from changeloop.proof import keys, shard_plan, tools
from changeloop.store.project import Project

_REPORTS = {
    r"\bpytest\b": ('--junitxml="$CL_REPORT"', "junit"),
    r"\bvitest\b": ('--reporter=junit --outputFile="$CL_REPORT"', "junit"),
    r"\bjest\b": ('--json --outputFile="$CL_REPORT"', "jest"),
    r"\bmocha\b": ('--reporter xunit --reporter-option output="$CL_REPORT"', "junit"),
    r"\bnode\b.* --test\b": ('--test-reporter=junit --test-reporter-destination="$CL_REPORT"', "junit"),
    r"\bgo test\b": ("-json", "go"),
    r"\bcargo test\b": ("--no-fail-fast", "cargo"),
}
_TAKES_NO_FILES = r"\b(cargo|go|mvnw?|gradlew?|ctest) "


class Weakness(NamedTuple):
    code: str
    message: str
    fix: str


def weakest(project: Project, config: Config, tip: Commit) -> Weakness | None:
    """What could let a fault through comes before what only costs time."""
    gates = _Gates(project, config, tip)
    every = (gates.unreported(), gates.unread(), gates.without_run_tests(), gates.always_rerun(), gates.idle_shards())
    return next((weakness for kind in every for weakness in kind), None)


class _Gates(NamedTuple):
    project: Project
    config: Config
    tip: Commit

    @property
    def checks(self) -> dict[str, Check]:
        every = self.config.checks.items()
        return {name: check for name, check in every if kinds.reads_tree(check) and check.when != "named"}

    def unreported(self) -> Iterator[Weakness]:
        unreported = [name for name, check in self.checks.items() if kinds.runs_tests(check) and not check.report]
        harm = "so a claim cannot name a test, and a test that is removed or weakened goes unseen"
        for name in unreported:
            command = kinds.command_text(self.checks[name].run)
            fixes = (
                f"Give its runner `{option}`, and add `report: {kind}` to {name}."
                for runner, (option, kind) in _REPORTS.items()
                if re.search(runner, command)
            )
            fix = next(fixes, f"Have its runner write JUnit XML to `$CL_REPORT`, and add `report: junit` to {name}.")
            yield Weakness("no-report", f"{name} has no per-test report, {harm}.", fix)
        if not any(map(kinds.reports_tests, self.config.checks.values())):
            fix = "Have the check that runs the tests write JUnit XML to `$CL_REPORT`, and add `report: junit` to it."
            yield Weakness("no-report", f"No check has a per-test report, {harm}.", fix)

    def unread(self) -> Iterator[Weakness]:
        files = patterns.files_of(self.project, self.tip.tree)
        paths = {path for path in kinds.not_prose(files) if re.search(kinds.CODE, path)}
        paths -= {*kinds.settings_among(paths), *needs.of_setup(self.project, self.config, self.tip.tree).scripts}
        for check in self.checks.values():
            paths -= set(needs.of_check(self.project, self.config, check, self.tip.tree).part.among(paths))
        if paths:
            places = sorted({"/{}{}".format(*path.partition("/")) for path in paths})
            fix = f"Add {listing((f'`{place}`' for place in places), 5)} to a check's `inputs`, or add a check for it."
            yield Weakness("unread-source", f"No check reads {listing(sorted(paths))}.", fix)

    def without_run_tests(self) -> Iterator[Weakness]:
        for name, check in self.checks.items():
            command = kinds.command_text(check.run)
            if kinds.reports_tests(check) and not check.run_tests and not re.search(_TAKES_NO_FILES, command):
                message = f"{name} has no `run_tests`, so each comparison with the base runs the whole suite again."
                fix = f"Add `run_tests: {command.strip()} {{files}}` to {name}, without any test folder that it names."
                if re.search(r"[;&|\n]", command.strip()):
                    fix = f"Add `run_tests` to {name}: its `run`, with `{{files}}` as the paths for the test runner."
                yield Weakness("no-run-tests", message, fix)

    def always_rerun(self) -> Iterator[Weakness]:
        project, config, tip = self
        setup = needs.of_setup(project, config, tip.tree)
        for name, check in self.checks.items():
            answers = keys.tool_outputs(project, config, name, tip.tree, tip.id)
            tools.forget_answers()
            for command, answer in keys.tool_outputs(project, config, name, tip.tree, tip.id).items():
                if answer != answers[command]:
                    message = f"{name} runs again every time, since `{command}` never prints the same twice."
                    yield Weakness("always-reruns", message, f"In the `tools` of {name}, ask only for a version.")
            if needs.of_check(project, config, check, tip.tree).part.among([f"{kinds.ARCHIVE}/any/claims.yaml"]):
                message = (
                    f"{name} sees openspec/, so it runs again after each edit to a contract, and at every landing."
                )
                fix = f'Unless {name} needs that folder, leave it out of its `inputs`, as in ["**", "!/openspec/"].'
                yield Weakness("always-reruns", message, fix)
        if setup.build and not config.setup.inputs and not setup.builds_from_source:
            message = f"After any edit, the setup runs `{setup.build.strip()}` again, and so does every check."
            yield Weakness("always-reruns", message, "List the files that this step reads under `setup.inputs`.")

    def idle_shards(self) -> Iterator[Weakness]:
        files = TreeFiles(self.project, self.tip.tree)
        for name, check in self.checks.items():
            if check.shards and (obstacle := shard_plan.unlike_run(files, check.run, check.run_tests or "")):
                fix = "Have `run_tests` do the same, or make the rest a check of its own."
                yield Weakness("shards-unused", f"{name} runs without shards: {obstacle}.", fix)
