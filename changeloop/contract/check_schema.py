"""The shape of one check in changeloop.yaml."""

from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from changeloop.contract import kinds
from changeloop.contract.fields import Command, Patterns, Seconds, Section, Text, Texts
from changeloop.errors import did_you_mean


def _report_kind(value: str) -> str:
    known = [*kinds.REPORTS_IN_FILES, *kinds.REPORTS_IN_OUTPUT]
    if value not in known and value not in entry_points(group="changeloop.reports").names:
        raise ValueError(f"`{value}` is not a kind of report. The kinds are {', '.join(known)}.")
    return value


def _check_kind(value: str) -> str:
    if value not in kinds.BUILT_IN and value not in (others := entry_points(group=kinds.CHECK_ENTRY_POINTS).names):
        raise ValueError(f"No such check is built in or installed. {did_you_mean(value, [*kinds.BUILT_IN, *others])}")
    return value


def _inside(value: str) -> str:
    parts = [part for part in value.split("/") if part not in ("", ".")]
    if value.startswith("/") or ".." in parts or not parts:
        raise ValueError("It must be relative to the repository, and inside it.")
    return "/".join(parts)


def _glob(value: str) -> str:
    if any("**" in part and part != "**" for part in value.split("/")):
        raise ValueError("`**` must stand alone between slashes.")
    return _inside(value)


def _selecting(value: list[str]) -> list[str]:
    if all(pattern.startswith("!") for pattern in value):
        raise ValueError("It selects no file. Start it with a pattern such as `**`.")
    return value


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


Selection = Annotated[Patterns, AfterValidator(_selecting)]
Globs = Annotated[list[Annotated[Text, AfterValidator(_glob)]], BeforeValidator(_listed)]


class Secrets(Section):
    paths: Selection = Field(["**"], description="The changed files to read.")
    entropy: bool = Field(False, description="Also report any quoted string that looks random.")


class Policy(Section):
    files: Selection = Field(["policies/*.rego"], description="The Rego files.")


class Golden(Section):
    run: Command = Field(description="The command whose stdout is compared.")
    file: Annotated[Text, AfterValidator(_inside)] = Field(description="The committed file that it must equal.")


class UntestedHunks(Section):
    check: Text = Field(description="The check that runs the tests.")
    paths: Selection = Field(["**"], description="The changed files to try. Tests and prose never are.")
    budget: Seconds = Field(300, description="Seconds for all the runs together.")
    most_hunks: int = Field(50, ge=1, description="The most hunks to try.")


class Review(Section):
    reviewers: Annotated[list[Command], BeforeValidator(_listed)] = Field(
        min_length=1, description="Commands that read the packet on stdin, in order of preference."
    )
    opinions: int = Field(1, ge=1, description="How many must answer. The rest stand in for those that cannot run.")
    focus: str = Field("", description="What the project wants looked at.")
    timeout: Seconds = Field(600, description="Seconds for each reviewer.")
    most_bytes: int = Field(400_000, ge=1, description="The largest packet that is sent.")

    @model_validator(mode="after")
    def _have_enough(self) -> Self:
        if self.opinions > len(self.reviewers):
            raise ValueError("`opinions` asks for more than there are `reviewers`.")
        return self


OPTIONS: dict[str, type[BaseModel]] = {
    "secrets": Secrets,
    "policy": Policy,
    "golden": Golden,
    "untested-hunks": UntestedHunks,
    "review": Review,
}


class Service(Section):
    run: Command = Field(description="Serves on 127.0.0.1:$CL_PORT, in the foreground.")
    ready: str | None = Field(
        None, pattern=r"^/[!-~]*$", description="A path that answers below 400 once it is ready. Default: a connection."
    )
    timeout: Seconds = Field(60, description="Seconds to become ready.")


class Check(Section):
    run: Command = Field("", description="A string goes to `sh`; a list is an argv.")
    uses: Annotated[str, AfterValidator(_check_kind)] | None = Field(None, description="A built-in, in place of `run`.")
    options: dict[str, Any] = Field({}, alias="with", description="The options of `uses`.")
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
    fail_on: Literal["error", "warning", "note"] | None = Field(
        None, description="The least level of a SARIF result that fails it. Default: `error`."
    )
    new_only: bool = Field(False, description="Count only the SARIF results that the base does not have.")
    service: Service | None = Field(None, description="A server that runs while the check does.")
    artifacts: Globs = Field([], description="Files to keep with the receipt, beside those in `$CL_ARTIFACTS`.")
    isolate: bool = Field(False, description="Run it under bubblewrap: no network, and writes only to its scratch.")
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
        if (self.fail_on or self.new_only) and self.report != "sarif":
            raise ValueError("`fail_on` and `new_only` need `report: sarif`.")
        if self.isolate and self.service:
            raise ValueError("An isolated check cannot reach a `service`. Start the server inside `run` instead.")
        return self

    @model_validator(mode="after")
    def _be_one_kind(self) -> Self:
        if bool(self.run) == bool(self.uses):
            raise ValueError("Give it either `run:` with a command, or `uses:` with a built-in check.")
        if self.options and not self.uses:
            raise ValueError("`with` needs `uses`.")
        unfit = ("report",) if kinds.reads_tree(self) else ("report", "inputs", "service", "isolate", "artifacts")
        if self.uses and (name := next((name for name in unfit if getattr(self, name)), None)):
            raise ValueError(f"`{name}` does not apply to `uses: {self.uses}`. Leave it out.")
        if self.uses:
            self.options = _checked(self.uses, self.options)
        return self


def _checked(uses: str, given: dict[str, Any]) -> dict[str, Any]:
    """The options with their defaults."""
    model = OPTIONS.get(uses) or _options_of_plugin(uses)
    known = [field.alias or name for name, field in model.model_fields.items()]
    if unknown := next((name for name in given if name not in known), None):
        advice = did_you_mean(unknown, known) if known else "It takes none."
        raise ValueError(f"`{uses}` has no option `{unknown}`. {advice}")
    try:
        return model.model_validate(given).model_dump(mode="json")
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(["with", *map(str, fault["loc"][:1])])
        cause = f"Correct `{place}`: {fault['msg'].removeprefix('Value error, ')}"
        raise ValueError(f"Add `{place}`." if fault["type"] == "missing" else cause) from error


def _options_of_plugin(uses: str) -> type[BaseModel]:
    try:
        return getattr(entry_points(group=kinds.CHECK_ENTRY_POINTS)[uses].load(), "Options", Section)
    except Exception as error:  # another package's bug is not a bug in cl
        raise ValueError(f"Mend or remove the package that provides `{uses}`: {error!r}") from error
