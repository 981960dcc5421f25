"""The shape of changeloop.yaml and claims.yaml.

These models hold data only. The rest of cl sees them as `Record`s, so that it need not import pydantic.
"""

from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from changeloop.contract import patterns
from changeloop.contract.kinds import HUMAN, REPORTS_IN_FILES, REPORTS_IN_OUTPUT


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _filled(value: str) -> str:
    if not value.strip() or "\0" in value:
        raise ValueError("It is empty, or not text.")
    return value


def _name(value: str) -> str:
    if not value or not value[0].isalnum() or any(letter.isspace() or not letter.isprintable() for letter in value):
        raise ValueError(f"`{value}` cannot be a name: start with a letter or digit, and use no spaces.")
    return value


def _pattern(value: str) -> str:
    sign, body = ("!", value[1:]) if value.startswith("!") else ("", value)
    body = "**" if body in (".", "./") else "/" + body[2:] if body.startswith("./") else body
    if ".." in body.split("/") or not patterns.is_valid(body):
        raise ValueError(f"`{value}` is not a pattern of paths inside the repository, as .gitignore would take it.")
    return sign + body


def _own_folder(value: str) -> str:
    if not set(value.split("/")) - {"", ".", ".."} or ".git" in value.split("/"):
        raise ValueError("Name a folder that is for this alone.")
    return value


def _report_kind(value: str) -> str:
    known = [*REPORTS_IN_FILES, *REPORTS_IN_OUTPUT]
    if value not in known and value not in entry_points(group="changeloop.reports").names:
        raise ValueError(f"`{value}` is not a kind of report. The kinds are {', '.join(known)}.")
    return value


def _command(value: object) -> object:
    words = value if isinstance(value, list) else [value]
    if not words or not all(isinstance(word, str) and "\0" not in word for word in words) or not str(words[0]).strip():
        raise ValueError("A command is a line for the shell, or a list of words. Quote a line that holds `: `.")
    return value


Text = Annotated[str, AfterValidator(_filled)]
Name = Annotated[str, AfterValidator(_name)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Patterns = Annotated[list[Annotated[Text, AfterValidator(_pattern)]], BeforeValidator(_listed)]
Folder = Annotated[Text, AfterValidator(_own_folder)]
Command = Annotated[str | list[str], BeforeValidator(_command)]
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]
Tier = Literal["low", "medium", "high"]
Level = Literal["none", "unattended", "terminal"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _take_blank_as_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {} if data is None else data
        known = {field.alias or name for name, field in cls.model_fields.items()}
        return {key: value for key, value in data.items() if value is not None or key not in known}


class Setup(Section):
    run: Command | None = Field(None, description="Prepares each sandbox and scratch, and again when `inputs` change.")
    inputs: Patterns | None = Field(None, description="What `run` reads. Default: the usual dependency manifests.")
    copied: Patterns = Field([], alias="copy", description="Ignored files to bring from the main checkout.")
    keep: Patterns = Field([], description="Build caches that survive in a scratch between runs.")
    timeout: Seconds = Field(1800, description="Seconds before `run` is stopped.")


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


class TierRule(Section):
    paths: Patterns = Field([], description="Paths that put a change in this tier, beside the built-in ones.")
    checks: Texts = Field([], description="Checks that this tier and those above it ask for.")


class RiskRules(Section):
    medium: TierRule = TierRule.model_validate({})
    high: TierRule = TierRule.model_validate({})


class Acceptance(Section):
    low: Level = Field("unattended", description="The least level of decision that counts at low risk.")
    medium: Level = Field("unattended", description="The same at medium risk.")
    high: Level = Field("terminal", description="The same at high risk.")


class Land(Section):
    strategy: Literal["squash", "merge"] = Field("squash", description="`merge` keeps the branch's commits.")


class GuardRule(Section):
    command: Text = Field(
        description="The words that a command starts with, such as `terraform apply`. `*` is a wildcard."
    )
    why: Text = Field(description="The reason and the safe way, for the agent.")


class Guard(Section):
    mode: Literal["normal", "supervised"] = Field(
        "normal", description="Under `supervised`, everything but reading asks."
    )
    require_change: bool = Field(False, description="Deny writes to the main checkout even when no change is open.")
    approve_first: bool = Field(False, description="Deny writes to code until the contract is approved.")
    protect: Patterns = Field([], description="Paths that an agent may not write, in any worktree.")
    writable: Texts = Field([], description="Further folders that an agent may write, such as `~/.cache`.")
    deny: list[GuardRule] = []
    ask: list[GuardRule] = []


class Config(Section):
    version: int = Field(ge=1, description="The format of this file: 1.")
    sandboxes: Folder | None = Field(None, description="The folder of the worktrees. Default: `../REPO.sandboxes`.")
    receipts: Folder = Field("receipts", description="The folder of receipts and logs.")
    jobs: int | None = Field(
        None, ge=1, le=64, description="The most checks at once, over all processes. Default: the cores, from 2 to 8."
    )
    setup: Setup = Setup.model_validate({})
    tests: Patterns | None = Field(None, description="The test files. Default: each ecosystem's usual names.")
    checks: dict[Name, Check] = Field(min_length=1)
    risk: RiskRules = RiskRules()
    acceptance: Acceptance = Acceptance.model_validate({})
    land: Land = Land.model_validate({})
    guard: Guard = Guard.model_validate({})


class Claim(Section):
    id: Name = Field(description="Its name within the change.")
    scenario: Text | None = Field(None, description="A scenario of the delta specs.")
    requirement: Text | None = Field(None, description="The scenario's requirement, where its name is not enough.")
    says: Text | None = Field(None, description="The promise in free text, where there is no scenario.")
    check: Text = Field(description="The check that proves it, or `human`.")
    tests: Texts = Field([], description="Tests of that check. Each must match something, and every match must pass.")
    kind: Literal["new", "kept"] = Field("new", description="`new`: red on the base. `kept`: green before and after.")

    @model_validator(mode="after")
    def _promise_something(self) -> Self:
        if not self.scenario and not self.says:
            raise ValueError("A claim needs `scenario` or `says`.")
        if self.check == HUMAN and self.tests:
            raise ValueError("A claim that a person judges cannot name tests.")
        return self


class Retirement(Section):
    test: Text = Field(description="Existing tests that the change drops or changes on purpose.")
    why: Text = Field(description="The reason, for the person who accepts.")


class ScenarioChange(Section):
    rename: Text | None = Field(None, description="A scenario that gets another name.")
    to: Text | None = Field(None, description="Its new name.")
    drop: Text | None = Field(None, description="A scenario that goes away.")
    requirement: Text | None = Field(None, description="Its requirement, where its name is not enough.")
    why: str | None = Field(None, description="The reason.")

    @model_validator(mode="after")
    def _do_one_thing(self) -> Self:
        if bool(self.rename) == bool(self.drop) or bool(self.rename) != bool(self.to):
            raise ValueError("Give either `rename` with `to`, or `drop`.")
        return self


class Claims(Section):
    version: int = Field(1, ge=1, description="The format of this file: 1.")
    risk: Tier = Field("low", description="The least risk of the change. Paths can only raise it.")
    claims: list[Claim]
    retires: list[Retirement] = []
    scenarios: list[ScenarioChange] = []
