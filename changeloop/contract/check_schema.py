"""The shape of one check in changeloop.yaml."""

from importlib.metadata import entry_points
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from changeloop.contract.fields import Command, Patterns, Seconds, Section, Text, Texts
from changeloop.contract.kinds import REPORTS_IN_FILES, REPORTS_IN_OUTPUT


def _report_kind(value: str) -> str:
    known = [*REPORTS_IN_FILES, *REPORTS_IN_OUTPUT]
    if value not in known and value not in entry_points(group="changeloop.reports").names:
        raise ValueError(f"`{value}` is not a kind of report. The kinds are {', '.join(known)}.")
    return value


class Check(Section):
    run: Command = Field(description="A string goes to `sh`; a list is an argv.")
    run_tests: Command | None = Field(None, description="Runs only the test files in `{files}`, for the base runs.")
    report: Annotated[str, AfterValidator(_report_kind)] | None = Field(None, description="The kind of its report.")
    report_path: Text | None = Field(None, description="Where it writes its report, if not to `$CL_REPORT`. A glob.")
    inputs: Patterns | None = Field(None, description="The files it reads. Default: all but `openspec/`.")
    env: Texts = Field([], description="Variables whose values enter the key, as digests.")
    tools: Texts = Field([], description="Commands whose output enters the key.")
    needs: Texts = Field([], description="Checks that must pass before it starts.")
    timeout: Seconds = Field(1800, description="Seconds before it is stopped.")
    when: Literal["prove", "land", "named"] = Field(
        "prove", description="`land` defers it to Land; `named` runs it only if a claim or a risk tier names it."
    )
    exclusive: Text | None = Field(None, description="Checks that share this name never overlap, across changes.")
    known_failures: Texts = Field([], description="Tests that are already red on the target.")
    fix: str | None = Field(None, description="Advice that is shown with a failure.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name in ("run_tests", "report_path", "known_failures"):
            if getattr(self, name) and not self.report:
                raise ValueError(f"`{name}` needs a `report`.")
        if self.run_tests and "{files}" not in str(self.run_tests):
            raise ValueError("`run_tests` must hold `{files}`.")
        if self.report_path and (self.report_path.startswith("/") or ".." in self.report_path.split("/")):
            raise ValueError("`report_path` must be relative to the repository, and inside it.")
        if self.inputs is not None and all(pattern.startswith("!") for pattern in self.inputs):
            raise ValueError("`inputs` selects no file. Start it with a pattern such as `**`, or leave it out.")
        return self
