"""One shape for a change's JSON answer and for a `proof.json`, with the sentences that every report shares."""

from pydantic import BaseModel, ValidationError

from changeloop.change.standing import malformed_part
from changeloop.contract.kinds import HUMAN
from changeloop.errors import Invalid, Problem
from changeloop.report import words
from changeloop.store.records import Json

_ON_BASE = {"red": "fail", "green": "pass", "absent": "cannot run", "unknown": "unknown"}
_OUTCOMES = (("fail", "failed"), ("pass", "passed"), ("skip", "skipped"))


class Decision(BaseModel):
    by: str
    level: str
    time: str = ""
    reason: str = ""

    def __str__(self) -> str:
        who = "by policy" if self.level == "none" else f"by {self.by} ({self.level})"
        return f"{who}: {self.reason}" if self.reason else who


class Check(BaseModel):
    name: str
    status: str
    key: str | None = None
    receipt: str | None = None
    seconds: float | None = None
    counts: dict[str, int] | None = None
    waiver: Decision | None = None
    why: str | None = None
    note: str | None = None
    fix: str | None = None
    also_on_base: bool = False

    @property
    def tally(self) -> str:
        return tally(self.counts)


class Scenario(BaseModel):
    capability: str
    requirement: str
    name: str


class Claim(BaseModel):
    id: str
    status: str
    says: str
    check: str
    kind: str = "new"
    scenarios: list[Scenario] = []
    tests: list[str] = []
    on_base: str | None = None
    weaker: str | None = None
    note: str | None = None
    waiver: Decision | None = None

    @property
    def base_result(self) -> str:
        return _ON_BASE.get(self.on_base or "", "not tried")

    @property
    def base_is_as_promised(self) -> bool:
        return (self.kind, self.on_base) in (("new", "red"), ("kept", "green"))

    @property
    def without_tests(self) -> str:
        """What stands where its tests would."""
        return "judged by a person" if self.check == HUMAN else f"only the status of {self.check}"


class Finding(BaseModel):
    id: str
    code: str
    blocking: bool
    message: str
    fix: str = ""
    waiver: Decision | None = None


class Reason(BaseModel):
    rule: str
    path: str | None = None

    def __str__(self) -> str:
        return f"{self.rule}: {self.path}" if self.path else self.rule


class Option(BaseModel):
    label: str
    command: str


class Step(BaseModel):
    owner: str
    why: str
    command: str
    options: list[Option] = []


class Evidence(BaseModel):
    change: str
    target: str
    state: str = "archived"  # a proof.json has none
    why: str = ""
    risk: str | None = None
    risk_reasons: list[Reason] = []
    problems: list[Problem] = []
    checks: list[Check]
    claims: list[Claim]
    findings: list[Finding] = []
    approval: Decision | None = None
    acceptance: Decision | None = None
    landed: str = ""
    commit: str | None = None
    next: Step | None = None

    @property
    def score(self) -> str:
        parts = (("claim", self.claims), ("check", self.checks))
        scores = [
            f"{sum(thing.status == 'pass' for thing in things):,} of {words.count(len(things), noun)}"
            for noun, things in parts
            if things
        ]
        return f"{' and '.join(scores)} passed." if scores else ""


def evidence_of(answer: Json, place: str = "proof.json") -> Evidence:
    try:
        return Evidence.model_validate(answer)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _invalid(place, ".".join(map(str, fault["loc"])), fault["msg"]) from error


def archived_evidence(proof: Json, place: str) -> Evidence:
    evidence = evidence_of(proof, place)
    if part := malformed_part(proof):
        raise _invalid(place, part, "a field is missing or has the wrong type")
    return evidence


def _invalid(place: str, part: str, fault: str) -> Invalid:
    message = f"{place} is not as cl writes it. At {part}: {fault}."
    return Invalid("invalid-proof", message, "Restore the file from the commit that landed the change.")


def tally(counts: dict[str, int] | None) -> str:
    return ", ".join(f"{counts[outcome]:,} {verb}" for outcome, verb in _OUTCOMES if counts and counts.get(outcome))
