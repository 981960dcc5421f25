"""The shape of what `--json` answers. Commands build plain data, and the tests hold that to these models."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from changeloop.contract.fields import Level, Tier
from changeloop.proof.receipts import Status

State = Literal["draft", "building", "stale", "proven", "accepted", "landing", "delivered", "archived", "abandoned"]


class Problem(BaseModel):
    file: str
    line: int | None
    message: str
    fix: str


class Error(BaseModel):
    code: str
    message: str
    fix: str
    problems: list[Problem] = []


class Decision(BaseModel):
    by: str
    level: Level
    time: str | None = None
    reason: str | None = None


class Failure(BaseModel):
    test: str
    file: str | None
    line: int | None
    message: str
    also_on_base: bool


class Check(BaseModel):
    name: str
    status: Status
    reused: bool = Field(description="Whether its receipt was there before this command.")
    why: str = Field(description="Why it ran, must run, or need not.")
    note: str | None = None
    key: str
    receipt: str | None
    seconds: float | None
    counts: dict[Literal["pass", "fail", "skip"], int] | None
    waiver: Decision | None
    fix: str | None = None
    also_on_base: bool | None = None
    failures: list[Failure] = Field([], description="The first 20.")
    remarks: list[dict[str, Any]] = Field([], description="The first 20 results of a scanner or a built-in check.")
    log: str | None = None
    log_tail: str | None = None


class Claim(BaseModel):
    id: str
    status: Status
    says: str
    scenarios: list[dict[Literal["capability", "requirement", "name"], str]]
    check: str
    kind: Literal["new", "kept"]
    tests: list[str]
    on_base: str | None = Field(description="How its tests fare without the change: red, green, absent or unknown.")
    weaker: str | None = Field(description="Why its evidence is less than a test seen with and without the change.")
    note: str | None
    waiver: Decision | None


class Finding(BaseModel):
    id: str
    code: str
    blocking: bool
    message: str
    fix: str
    place: str | None
    waiver: Decision | None


class Option(BaseModel):
    label: str
    command: str


class Step(BaseModel):
    owner: Literal["agent", "human", "cl"]
    why: str
    command: str
    options: list[Option] = Field([], description="A person's choices, the recommended one first.")


class Change(BaseModel):
    change: str
    state: State
    risk: Tier | None
    risk_reasons: list[dict[Literal["rule", "path"], str | None]] = []
    sandbox: str | None
    repositories: dict[str, str] = Field({}, description="The sandbox of each linked repository.")
    target: str
    why: str = ""
    base: str | None = None
    snapshot: str | None = None
    problems: list[Problem] = Field([], description="What keeps the contract a draft.")
    checks: list[Check]
    claims: list[Claim]
    findings: list[Finding]
    approval: Decision | None = None
    acceptance: Decision | None = None
    delivery: dict[Literal["remote", "branch", "commit", "url"], str | None] | None = None
    commit: str | None = Field(None, description="The commit that it landed as.")
    archive: str | None = None
    next: Step | None = None
    error: Error | None = None


class Envelope(BaseModel):
    """Every answer has these keys. Other commands than those about changes add their own."""

    ok: bool = Field(description="True exactly when the exit code is 0.")
    version: Literal[1]
    notes: list[str]
    error: Error | None = None


class AboutOneChange(Envelope, Change):
    pass


class AboutSeveralChanges(Envelope):
    changes: list[Change]
    next: Step | None = None


Answer = AboutOneChange | AboutSeveralChanges | Envelope
