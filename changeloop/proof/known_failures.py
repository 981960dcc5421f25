"""When `known_failures` excuses a run's exit code: only if those tests explain it, and they hid nothing."""

import posixpath
import re

from changeloop.contract import shell_syntax
from changeloop.contract.tree_files import TreeFiles

# The code with which a runner says "tests failed", where that is not 1.
_CODES = {r"\bnextest\b": 100, r"\bctest\b": 8, r"\bmix test\b": 2, r"\bbazel(isk)? test\b": 3}
_COUNTS_ITS_FAILURES = r"\bmocha\b|\bperl\b"
_STOPS_EARLY = r"(pytest\b[^\n;&|]* -[a-z]*x\b)| --(exitfirst|maxfail|bail|fail-fast|stop-on-failure)\b| -failfast\b"
_HAS_STOPPED_EARLY = r"stopping after \d+ failures"
_RUNNER = (
    r"CL_REPORT|(^|[ /$])(pytest|unittest|jest|vitest|mocha|ava|tape?|prove|rspec|phpunit|ctest|bats|--test)( |$)"
    r"|^(?!echo )(\S+ (nextest|test)( |$)|((python|node|perl|ruby)\S* )?\S*(test|spec))"
)
_PREPARES = r"(cd|pushd|set|mkdir|rm)( |$)|(\.|source) \S*activate$"
_ONLY_PRINTS = r"(echo|printf|tee|exit)( |$)"
_RUNS_UNSEEN_STEPS = (
    r"(^|[ /])(make|just|tox|nox|turbo|nx|lerna|concurrently|npm-run-all|run-[sp]|(ba)?sh)( |$)"
    r"|\b(npm|pnpm|yarn|hatch) (run|test|t|workspaces?|-\S+)( |$)"
)
_COVERAGE_FLOOR = r"fail[-_]under|no-cov-on-fail|check-coverage|coverageThreshold|test-coverage-|vitest.* --coverage"
_MISSED_THE_FLOOR = r"(?i)coverage\b.*(not (reached|met|meet)|fail.under|below the expected)|coverage enabled with"
_FLOOR = "a known failure cannot be told from too little coverage. Make the coverage floor a check of its own"
_PYTEST_SETTINGS = (
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    "setup.cfg",
    "pyproject.toml",
)


def objection(command: str | list[str], scripts: str, report: str, code: int, failures: int, output: str) -> str:
    """Why the exit code stands. `scripts` has the commands that this one comes to, one a line and in order."""
    script = shell_syntax.as_script(command)
    text = f"{script}\n{scripts}"
    if code not in _codes(script, text, report, failures):
        return f"it exited with {code}, which its known failures do not explain"
    cargo_stops = report == "cargo" and "--no-fail-fast" not in text
    if cargo_stops or re.search(_STOPS_EARLY, text) or re.search(_HAS_STOPPED_EARLY, output):
        return "the runner stops at a known failure, so later tests may not have run. Have it go on after a failure"
    if re.search(_COVERAGE_FLOOR, text) or re.search(_MISSED_THE_FLOOR, output):
        return _FLOOR
    return _other_step([step for step in scripts.splitlines() if step and not re.match(_PREPARES, step)])


def hidden_floor(files: TreeFiles) -> str:
    """With this in its settings, pytest says nothing of a coverage floor once a test has failed."""
    return _FLOOR if any("no-cov-on-fail" in files.text(path) for path in files.matching(_PYTEST_SETTINGS)) else ""


def _codes(script: str, text: str, report: str, failures: int) -> set[int]:
    last = [command.words[0] for command in shell_syntax.commands_in(script)[-1:] if command.words]
    if [posixpath.basename(program) for program in last] == ["make"]:
        return {2}
    if report == "cargo":
        return {101}
    codes = {1, *(code for runner, code in _CODES.items() if re.search(runner, text))}
    if re.search(_COUNTS_ITS_FAILURES, text):
        codes.add(failures)
    return codes


def _other_step(steps: list[str]) -> str:
    """The runner must come last. Where no step looks like one, it may be the first."""
    runner = next((position for position, step in enumerate(steps) if re.search(_RUNNER, step, re.IGNORECASE)), 0)
    others = steps[runner + 1 :]
    if any(step.startswith("exit") for step in others):  # it may hand on the code of an earlier step
        others += steps[:runner]
    if step := next((step for step in others if not re.match(_ONLY_PRINTS, step)), ""):
        return f"a known failure may have kept `{step}` from running, or hidden its failure. Make it a check of its own"
    if steps and re.search(_RUNS_UNSEEN_STEPS, steps[runner]):
        return f"cl cannot tell what `{steps[runner]}` runs after a known failure. Start the test runner directly"
    return ""
