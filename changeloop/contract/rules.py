"""What must be true of a section as a whole, and the options of the built-in checks."""

import re
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from changeloop.contract import kinds, plugins
from changeloop.contract.fields import Command, Commands, Count, FilePath, Seconds, Section, Selection, Text
from changeloop.contract.models import Rule
from changeloop.contract.schema import Check, Claim, ScenarioChange
from changeloop.errors import did_you_mean

_QUOTED = "'[^']*'|\"[^\"]*\""


class Secrets(Section):
    paths: Selection = Field(["**"], description="The changed files to read.")
    entropy: bool = Field(False, description="Also report any quoted string that looks random.")


class Policy(Section):
    files: Selection = Field(["policies/*.rego"], description="The Rego files.")


class Golden(Section):
    run: Command = Field(description="The command whose stdout is compared.")
    file: FilePath = Field(description="The committed file that it must equal.")


class Mutants(Section):
    check: Text = Field(description="The check that runs the tests.")
    paths: Selection = Field(["**"], description="The changed files to mutate. Tests and prose never are.")
    budget: Seconds = Field(60, description="Seconds for all the runs together.")
    most_shown: Count = Field(3, description="It stops after so many survivors.")


class UntestedHunks(Section):
    check: Text = Field(description="The check that runs the tests.")
    paths: Selection = Field(["**"], description="The changed files to try. Tests and prose never are.")
    budget: Seconds = Field(300, description="Seconds for all the runs together.")
    most_hunks: Count = Field(50, description="The most hunks to try.")


class Review(Section):
    reviewers: Commands = Field(
        min_length=1, description="Commands that read the packet on stdin, in order of preference."
    )
    opinions: Count = Field(1, description="How many must answer. The rest stand in for those that cannot run.")
    focus: str = Field("", description="What the project wants looked at.")
    timeout: Seconds = Field(600, description="Seconds for each reviewer.")
    most_bytes: Count = Field(400_000, description="The largest packet that is sent.")

    @model_validator(mode="after")
    def _have_enough(self) -> Self:
        if self.opinions > len(self.reviewers):
            raise ValueError("`opinions` asks for more than there are `reviewers`.")
        return self


OPTIONS: dict[str, type[BaseModel]] = {
    "secrets": Secrets,
    "policy": Policy,
    "golden": Golden,
    "mutants": Mutants,
    "untested-hunks": UntestedHunks,
    "review": Review,
}


def _check(check: Check) -> Check:
    _fit_together(check)
    _fit_its_files(check)
    if bool(check.run) == bool(check.uses):
        raise ValueError("Give it either `run:` with a command, or `uses:` with a built-in check.")
    if not check.uses:
        if check.options:
            raise ValueError("`with` needs `uses`.")
        return check
    unfit = ["report"]
    if not kinds.reads_tree(check):
        unfit += ["inputs", "package", "service", "isolate", "artifacts", "teardown"]
    for name in unfit:
        if getattr(check, name):
            raise ValueError(f"`{name}` does not apply to `uses: {check.uses}`. Leave it out.")
    return check._replace(options=_options(check.uses, check.options).model_dump(mode="json"))


def _fit_together(check: Check) -> None:
    for name in ("run_tests", "report_path", "known_failures", "quarantine"):
        if getattr(check, name) and not check.report:
            raise ValueError(f"`{name}` needs a `report`.")
    if check.run_tests and "{files}" not in str(check.run_tests):
        raise ValueError("`run_tests` must contain `{files}`.")
    if check.report_path and (check.report_path.startswith("/") or ".." in check.report_path.split("/")):
        raise ValueError("`report_path` must be relative to the repository, and inside it.")
    if check.build and not check.package:
        raise ValueError("`build` needs `package`.")
    if check.inputs is not None and not check.package and all(pattern.startswith("!") for pattern in check.inputs):
        raise ValueError("`inputs` selects no file. Start it with a pattern such as `**`, or leave it out.")
    if (check.fail_on or check.new_only) and check.report != "sarif":
        raise ValueError("`fail_on` and `new_only` need `report: sarif`.")
    if check.isolate and check.service:
        raise ValueError("An isolated check cannot reach a `service`. Start the server inside `run` instead.")


def _fit_its_files(check: Check) -> None:
    if kinds.takes_changed_files(check) and (kinds.reports_tests(check) or check.new_only):
        raise ValueError("A check on `{changed}` is not compared with the base. Leave out `new_only`, or its `report`.")
    if kinds.takes_changed_files(check) and not _is_a_word(check.run, "{changed}"):
        raise ValueError("Write `{changed}` as a word of its own, without quotes: cl quotes each path.")
    if check.shards and not (check.run_tests and kinds.reports_tests(check)):
        raise ValueError("`shards` needs `run_tests`, and a `report` of tests.")
    if check.shards and check.exclusive:
        raise ValueError("Shards run side by side, which `exclusive` rules out. Use $CL_RUN_ID in its place.")


def _is_a_word(command: str | list[str], blank: str) -> bool:
    words = re.split(r"[\s;&|()]+", re.sub(_QUOTED, "x", command)) if isinstance(command, str) else command
    return words.count(blank) == kinds.command_text(command).count(blank)


def _options(uses: str, given: dict[str, Any]) -> BaseModel:
    model = OPTIONS.get(uses) or _options_of_plugin(uses)
    known = [field.alias or name for name, field in model.model_fields.items()]
    for name in given:
        if name not in known:
            advice = did_you_mean(name, known) if known else "It takes none."
            raise ValueError(f"`{uses}` has no option `{name}`. {advice}")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(["with", *map(str, fault["loc"][:1])])
        if fault["type"] == "missing":
            raise ValueError(f"Add `{place}`.") from error
        raise ValueError(f"Correct `{place}`: {fault['msg'].removeprefix('Value error, ')}") from error


def _options_of_plugin(uses: str) -> type[BaseModel]:
    try:
        return getattr(plugins.load(plugins.CHECKS, uses), "Options", Section)
    except Exception as error:  # another package's bug is not a bug in cl
        raise ValueError(f"Fix or remove the package that provides `{uses}`: {error!r}") from error


def _claim(claim: Claim) -> Claim:
    if not claim.scenario and not claim.says and (claim.kind != "kept" or claim.tests or claim.check == kinds.HUMAN):
        raise ValueError("A claim needs `scenario` or `says`.")
    if claim.check == kinds.HUMAN and claim.tests:
        raise ValueError("A claim that a person judges cannot name tests.")
    return claim


def _scenario_change(change: ScenarioChange) -> ScenarioChange:
    if bool(change.rename) == bool(change.drop) or bool(change.rename) != bool(change.to):
        raise ValueError("Give either `rename` with `to`, or `drop`.")
    return change


RULES: dict[type, Rule] = {Check: _check, Claim: _claim, ScenarioChange: _scenario_change}
