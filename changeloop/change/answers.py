"""What the commands about a change answer. The terminal, `--json`, MCP, the pages and proof.json all show these."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from changeloop.contract.contract import Scenario
from changeloop.contract.schema import Tier
from changeloop.errors import Error, Problem
from changeloop.proof.findings import Decision
from changeloop.proof.receipts import Status
from changeloop.proof.reports import Remark
from changeloop.store.codec import Omittable

State = Literal["draft", "building", "stale", "proven", "accepted", "landing", "delivered", "archived", "abandoned"]
Owner = Literal["agent", "human", "cl"]
AttemptEnding = Literal["finished", "asked", "crashed", "rate-limited", "over-budget", "interrupted", "lost"]

_LOCAL_FINDINGS = ("receipt-ignored", "no-progress")


class Failure(NamedTuple):
    test: str
    file: str | None
    line: int | None
    message: str
    also_on_base: bool


class CheckResult(NamedTuple):
    name: str
    status: Status
    reused: bool = False
    """Whether its receipt was there before this command."""
    why: str = ""
    """Why it ran, must run, or need not."""
    key: str = ""
    receipt: str | None = None
    seconds: float | None = None
    counts: Mapping[str, int] | None = None
    """How many tests had each outcome: pass, fail and skip."""
    waiver: Decision | None = None
    note: str | None = None
    fix: str | None = None
    also_on_base: Omittable[bool] = None
    failures: Omittable[list[Failure]] = None
    """The first 20."""
    remarks: Omittable[list[Remark]] = None
    """The first 20 results of a scanner or a built-in check."""
    log: Omittable[str] = None
    log_tail: Omittable[str] = None

    def portable(self) -> "CheckResult":
        """Without the detail that may name a path of this machine."""
        return self._replace(
            note=None, fix=None, also_on_base=None, failures=None, remarks=None, log=None, log_tail=None
        )


class ClaimResult(NamedTuple):
    id: str
    status: Status
    says: str
    scenarios: list[Scenario]
    check: str
    tests: list[str]
    kind: Literal["new", "kept"] = "new"
    on_base: str | None = None
    """How its tests fare without the change: red, green, absent or unknown."""
    weaker: str | None = None
    """Why its evidence is less than a test seen with and without the change."""
    note: str | None = None
    waiver: Decision | None = None


class FindingResult(NamedTuple):
    id: str
    code: str
    blocking: bool
    message: str
    fix: str = ""
    place: str | None = None
    waiver: Decision | None = None


class RiskReason(NamedTuple):
    rule: str
    path: str | None = None

    def __str__(self) -> str:
        return ": ".join(filter(None, self))


class Option(NamedTuple):
    label: str
    command: str


class Step(NamedTuple):
    owner: Owner
    why: str
    command: str
    options: Omittable[list[Option]] = None
    """A person's choices, the recommended one first."""


class Message(NamedTuple):
    by: str
    text: str
    time: str | None


class Question(NamedTuple):
    id: int
    text: str
    options: list[str]
    time: str | None
    answer: Message | None


class Attempt(NamedTuple):
    """One start of an agent by `cl run`."""

    number: int
    agent: str
    started: str
    seconds: float = 0
    ending: AttemptEnding | None = None
    """None while it runs. It is `lost` if its runner was killed."""
    exit_code: int | None = None
    state: State | None = None
    """Of the change, by the proof that followed."""
    tokens: int | None = None
    cost: float | None = None
    waited: float = 0
    """The seconds of the pause after it."""
    last_line: str = ""
    """Of its output. Of a host's JSON event, the words in it."""
    log: str | None = None
    """The file that has its output."""


class Running(NamedTuple):
    """What a `cl run` is doing now."""

    change: str
    phase: Literal["starting", "working", "proving", "waiting"] = "starting"
    attempt: int | None = None
    agent: str | None = None
    seconds: float = 0
    tokens: int | None = None
    cost: float | None = None
    last_line: str = ""


class Delivered(NamedTuple):
    remote: str
    branch: str
    url: str | None
    commit: str


class Undone(NamedTuple):
    commit: str
    checks: Sequence[CheckResult]


class Evidence(NamedTuple):
    """What is kept of a change's status once it has landed."""

    checks: Sequence[CheckResult]
    claims: Sequence[ClaimResult]
    why: str = ""
    risk: Tier | None = None
    risk_reasons: Sequence[RiskReason] = ()
    findings: Sequence[FindingResult] = ()
    approval: Decision | None = None
    acceptance: Decision | None = None


class ChangeStatus(NamedTuple):
    change: str
    state: State
    target: str
    sandbox: str | None = None
    why: str = ""
    risk: Tier | None = None
    risk_reasons: Sequence[RiskReason] = ()
    parent: Omittable[str] = None
    """The open change that it builds on."""
    repositories: Omittable[Mapping[str, str]] = None
    """The sandbox of each linked repository."""
    base: Omittable[str] = None
    snapshot: Omittable[str] = None
    problems: Sequence[Problem] = ()
    """What keeps the contract a draft."""
    warnings: Omittable[Sequence[Problem]] = None
    """About the contract, from `cl change validate`."""
    checks: Sequence[CheckResult] = ()
    claims: Sequence[ClaimResult] = ()
    added_tests: Omittable[Mapping[str, str]] = None
    """From `cl prove --base`: how each test that the branch adds fares on the base."""
    findings: Sequence[FindingResult] = ()
    approval: Decision | None = None
    acceptance: Decision | None = None
    questions: Omittable[Sequence[Question]] = None
    attempts: Omittable[Sequence[Attempt]] = None
    running: Omittable[Running] = None
    delivery: Omittable[Delivered] = None
    commit: str | None = None
    """The commit that it landed as."""
    landed: Omittable[str] = None
    archive: Omittable[str] = None
    dry_run: Omittable[bool] = None
    paths: Omittable[list[str]] = None
    """What a dry run would change on the target."""
    undo: Omittable[Undone] = None
    next: Step | None = None
    error: Omittable[Error] = None

    @property
    def lacks_only_approval(self) -> bool:
        if [found.code for found in self.findings if found.blocking] != ["approval-needed"]:
            return False
        statuses = {*(check.status for check in self.checks), *(claim.status for claim in self.claims)}
        return statuses <= {"pass", "waived", "deferred"}

    def evidence(self) -> Evidence:
        checks = [check.portable() for check in self.checks]
        findings = [finding for finding in self.findings if finding.code not in _LOCAL_FINDINGS]
        decisions = self.approval, self.acceptance
        return Evidence(checks, self.claims, self.why, self.risk, self.risk_reasons, findings, *decisions)

    def waivers(self) -> list[tuple[str, str, Decision]]:
        """The kind, the name and the waiver of each thing that is waived."""
        waived = [("check", check.name, check.waiver) for check in self.checks]
        waived += (("claim", claim.id, claim.waiver) for claim in self.claims)
        waived += (("finding", finding.id, finding.waiver) for finding in self.findings)
        return [(kind, name, waiver) for kind, name, waiver in waived if waiver]


class ChangeList(NamedTuple):
    changes: list[ChangeStatus]
    next: Step | None = None
    error: Omittable[Error] = None
