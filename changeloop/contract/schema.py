"""The shape of changeloop.yaml and claims.yaml.

These models hold data only. The rest of cl sees them as `Record`s, so that it need not import pydantic.
"""

from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from changeloop.contract.check_schema import Check
from changeloop.contract.fields import (
    Command,
    Expressions,
    Folder,
    FolderName,
    InnerPath,
    Level,
    Name,
    Patterns,
    Seconds,
    Section,
    Text,
    Texts,
    Tier,
)
from changeloop.contract.kinds import HUMAN

__all__ = ["Check", "Claim", "Claims", "Config"]


class Setup(Section):
    run: Command | None = Field(None, description="Prepares each sandbox and scratch, and again when `inputs` change.")
    inputs: Patterns | None = Field(None, description="What `run` reads. Default: the usual dependency manifests.")
    copied: Patterns = Field([], alias="copy", description="Ignored files to bring from the main checkout.")
    keep: Patterns = Field([], description="Build caches that survive in a scratch between runs.")
    timeout: Seconds = Field(1800, description="Seconds before `run` is stopped.")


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


class Signing(Section):
    signers: InnerPath = Field(
        ".changeloop/allowed_signers", description="The allowed-signers file, read from the target."
    )
    separate_acceptor: bool = Field(False, description="A signed acceptance by an author of the change does not count.")

    if TYPE_CHECKING:
        trusted: str = ""  # the text of that file, which `config_in` adds


class Repository(Section):
    path: Text = Field(description="Its main checkout, relative to this one.")
    target: Text | None = Field(None, description="The branch that changes land on. Default: the one checked out.")


class Budget(Section):
    attempts: int | None = Field(None, ge=1, description="Proofs of one change that may fail.")
    check_seconds: float | None = Field(None, gt=0, description="The time that its checks may take in all.")
    tokens: int | None = Field(None, ge=1, description="The tokens that may be imported for it.")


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
    redact: Expressions = Field([], description="Regular expressions for text to keep out of logs and receipts.")
    signing: Signing = Signing.model_validate({})
    repositories: dict[FolderName, Repository] = Field({}, description="Repositories that each change spans too.")
    budget: Budget = Budget.model_validate({})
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
