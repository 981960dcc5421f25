"""changeloop.yaml and claims.yaml as typed values. `validation` derives its pydantic models from these.

The text under a field describes it in the reference and in the JSON Schema.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from changeloop.contract.guard_schema import Guard

if TYPE_CHECKING:  # they need pydantic, and `validation` looks them up itself
    from changeloop.contract.fields import (
        NOT_EMPTY,
        Command,
        Commands,
        Count,
        Day,
        Expressions,
        Folder,
        FolderName,
        Globs,
        InnerPath,
        JobCount,
        KindOfCheck,
        KindOfReport,
        Name,
        PackageFolder,
        Patterns,
        Positive,
        Seconds,
        Subject,
        Text,
        Texts,
        UrlPath,
    )

Tier = Literal["low", "medium", "high"]
Level = Literal["none", "unattended", "terminal", "signed"]


class Service(NamedTuple):
    run: Command
    """Serves on 127.0.0.1:$CL_PORT, in the foreground."""
    ready: UrlPath | None = None
    """A path that answers below 400 once it is ready. Default: a connection."""
    timeout: Seconds = 60
    """Seconds to become ready."""


class Quarantine(NamedTuple):
    test: Text
    """The tests whose failure is excused, as a claim would name them."""
    reason: Text
    """Why, for the person who accepts."""
    until: Day
    """The last day on which it holds, in UTC, as YYYY-MM-DD."""


class Check(NamedTuple):
    run: Command = ""
    """A string goes to `sh`; a list is an argv. `{changed}` stands for the files that the change adds or edits."""
    uses: KindOfCheck | None = None
    """A built-in, in place of `run`."""
    options: dict[str, Any] = {}
    """The options of `uses`."""
    run_tests: Command | None = None
    """Does what `run` does, but only for the test files in `{files}`, as seen from where it has gone with `cd`."""
    shards: JobCount | None = None
    """The number of processes over which `run_tests` spreads the test files."""
    teardown: Command | None = None
    """Cleans up after each run, even one that fails, times out or is interrupted."""
    report: KindOfReport | None = None
    """The kind of its report."""
    report_path: Text | None = None
    """Where it writes its report, if not to `$CL_REPORT`. A glob."""
    inputs: Patterns | None = None
    """The files that it sees. Default: all but `openspec/`."""
    package: PackageFolder | None = None
    """The folder of a workspace's package. It sees no package that this one does not depend on."""
    build: Command | None = None
    """Runs first, in the folder of each package that `package` depends on."""
    env: Texts = []
    """Variables that it gets, whose values enter the key. `*` is a wildcard."""
    pass_env: Texts = []
    """Variables that it gets, and that stay out of the key, such as tokens."""
    tools: Texts = []
    """Commands whose output enters the key, such as `node --version`."""
    needs: Texts = []
    """Checks that must pass before it starts."""
    timeout: Seconds = 1800
    """Seconds before it is stopped."""
    when: Literal["prove", "land", "named"] = "prove"
    """`land` defers it to Land; `named` runs it only if a claim or a risk tier names it."""
    exclusive: Text | None = None
    """Checks that share this name never overlap, across changes."""
    known_failures: Texts = []
    """Tests that are already red on the target."""
    quarantine: list[Quarantine] = []
    """Flaky tests that may fail for a time. No claim can rest on one."""
    fail_on: Literal["error", "warning", "note"] | None = None
    """The least level of a SARIF result that fails it. Default: `error`."""
    new_only: bool = False
    """Count only the SARIF results that the base does not have."""
    service: Service | None = None
    """A server that runs while the check does."""
    artifacts: Globs = []
    """Files to keep with the receipt, beside those in `$CL_ARTIFACTS`."""
    isolate: bool = False
    """Run it under bubblewrap: no network, and writes only to its scratch."""
    fix: str | None = None
    """Advice that is shown with a failure."""


class Setup(NamedTuple):
    run: Command | None = None
    """Prepares each sandbox and scratch."""
    inputs: Patterns | None = None
    """What `run` reads beyond a dependency install that `cl` knows. Default: every file."""
    env: Texts = []
    """Variables that `run` gets, whose values enter every key."""
    pass_env: Texts = []
    """Variables that `run` gets, and that stay out of the keys."""
    copied: Patterns = []
    """Ignored files to bring from the main checkout."""
    keep: Patterns = []
    """Build caches that survive in a scratch between runs."""
    timeout: Seconds = 1800
    """Seconds before `run` is stopped."""


class TierRule(NamedTuple):
    paths: Patterns = []
    """Paths that put a change in this tier, beside the built-in ones."""
    checks: Texts = []
    """Checks that this tier and those above it ask for."""


class RiskRules(NamedTuple):
    medium: TierRule = TierRule()
    high: TierRule = TierRule()


class Acceptance(NamedTuple):
    low: Level = "unattended"
    """The least level of decision that counts at low risk."""
    medium: Level = "unattended"
    """The same at medium risk."""
    high: Level = "terminal"
    """The same at high risk."""

    def at(self, tier: Tier) -> Level:
        return {"low": self.low, "medium": self.medium, "high": self.high}[tier]


class Land(NamedTuple):
    strategy: Literal["squash", "merge"] = "squash"
    """`merge` keeps the branch's commits."""
    subject: Subject = "{Title}"
    """The commit's subject, from `{Title}`, `{title}`, `{id}` and the Conventional Commits `{type}`."""


class Signing(NamedTuple):
    signers: InnerPath = ".changeloop/allowed_signers"
    """The allowed-signers file, read from the target."""
    separate_acceptor: bool = False
    """A signed acceptance by an author of the change does not count."""
    trusted: str = ""  # the text of that file, which `config_in` adds


class Repository(NamedTuple):
    path: Text
    """Its main checkout, relative to this one."""
    target: Text | None = None
    """The branch that changes land on. Default: the one checked out."""


class Budget(NamedTuple):
    attempts: Count | None = None
    """Attempts at one change that may fail: starts of its agent by `cl run`, and other proofs. For `cl run`: 10."""
    minutes: Positive | None = None
    """The time that `cl run` may give its agents in all, pauses included. Default: 120."""
    check_seconds: Positive | None = None
    """The time that its checks may take in all."""
    tokens: Count | None = None
    """The tokens that its agents may report, or that may be imported for it."""
    cost: Positive | None = None
    """The same in dollars."""


class Config(NamedTuple):
    version: Count
    """The format of this file: 1."""
    checks: Annotated[dict[Name, Check], NOT_EMPTY]
    sandboxes: Folder | None = None
    """The folder of the worktrees. Default: `../REPO.sandboxes`."""
    receipts: Folder = "receipts"
    """The folder of receipts and logs."""
    jobs: JobCount | None = None
    """The most checks at once, over all processes. Default: the cores, from 2 to 8."""
    setup: Setup = Setup()
    tests: Patterns | None = None
    """The test files. Default: each ecosystem's usual names."""
    risk: RiskRules = RiskRules()
    acceptance: Acceptance = Acceptance()
    land: Land = Land()
    redact: Expressions = []
    """Regular expressions for text to keep out of logs and receipts."""
    signing: Signing = Signing()
    repositories: dict[FolderName, Repository] = {}
    """Repositories that each change spans too."""
    budget: Budget = Budget()
    agent: Command | None = None
    """What `cl run` starts: `claude`, `codex`, `gemini`, or a command that reads a brief on standard input."""
    fallback_agents: Commands = []
    """Those that it turns to, in order, when an agent makes no progress or keeps crashing."""
    backoff: Seconds = 2
    """Seconds before a retry after a crash or a rate limit. Each further one in a row triples it."""
    notify: Command | None = None
    """Gets one JSON event on standard input when a change is ready, asks, is stuck or has spent its budget."""
    guard: Guard = Guard()
    read_from: str = ""  # the branch whose policy this is, which `config_of_target` adds


class Claim(NamedTuple):
    id: Name
    """Its name within the change."""
    check: Text
    """The check that proves it, or `human`."""
    scenario: Text | None = None
    """A scenario of the delta specs."""
    requirement: Text | None = None
    """The scenario's requirement, where its name is not enough."""
    says: Text | None = None
    """The promise in free text. A `kept` claim without this and `tests` says that every test that passed still does."""
    tests: Texts = []
    """Tests of that check. Each must match something, and every match must pass."""
    kind: Literal["new", "kept"] = "new"
    """`new`: red on the base. `kept`: green before and after."""

    @property
    def is_of_every_test(self) -> bool:
        return not self.says and not self.scenario


class Retirement(NamedTuple):
    test: Text
    """Existing tests that the change drops or changes on purpose."""
    why: Text
    """The reason, for the person who accepts."""


class ScenarioChange(NamedTuple):
    rename: Text | None = None
    """A scenario that gets another name."""
    to: Text | None = None
    """Its new name."""
    drop: Text | None = None
    """A scenario that goes away."""
    requirement: Text | None = None
    """Its requirement, where its name is not enough."""
    why: str | None = None
    """The reason."""


class Claims(NamedTuple):
    claims: list[Claim]
    version: Count = 1
    """The format of this file: 1."""
    risk: Tier = "low"
    """The least risk of the change. Paths can only raise it."""
    retires: list[Retirement] = []
    scenarios: list[ScenarioChange] = []
