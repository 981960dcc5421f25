"""How `cl run` starts each known host without a terminal, and how it tells that one met a rate limit.

Nobody is there to answer a prompt, so the host refuses whatever is not granted here or in its user's own settings.
No preset turns a host's own sandbox off.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from changeloop.agents import grants
from changeloop.contract.schema import Config
from changeloop.sandbox import shell
from changeloop.store.records import Json

PRESETS = ("claude", "codex", "gemini")

_RUNNERS = "pytest py.test unittest tox nox jest vitest mocha rspec phpunit ctest gotestsum bats"
_TESTING_VERBS = ("test", "--test", "nextest")
_LAUNCHERS = (
    r"python[\d.]*|uvx?|poetry|pdm|hatch|pipenv|pixi|coverage|node|np[mx]|pnp[mx]|yarn|bunx?|deno|bundle|rails|rake|php"
    r"|composer|go|cargo|make|just|mvnw?|gradlew?|sbt|bazel|dotnet|mix|swift|zig|dart|flutter"
)
# After any other option, a word may be its value: `uv run --extra test` starts whatever follows.
_BEFORE_A_COMMAND = "-m -- -q --quiet --silent --yes --frozen --locked --offline --no-sync --all-extras --all-packages"
_CODEX_PROMPT = "Follow this brief. If `cl` cannot write from your shell, use the tools of the MCP server `changeloop`."
_TOO_MANY_REQUESTS, _OVERLOADED = 429, 529
# Codex gives only a message, in which it quotes the provider's status or names the limit.
_BUSY_IN_CODEX = r"(?i)\bstatus\W{1,3}429\b|rate.limit|usage.limit|at capacity"


class Launch(NamedTuple):
    """Start it in the sandbox, with the brief on standard input. It prints JSON lines, with its usage among them."""

    argv: list[str]
    environment: dict[str, str]  # to add to the caller's own


def launch(host: str, config: Config, dollars_left: float | None = None) -> Launch:
    """Claude Code reports its cost only at its end, so it must keep that limit itself."""
    commands = [*grants.COMMANDS, *runner_commands(config)]
    if host == "claude":
        return _claude(commands, dollars_left)
    if host == "codex":
        return _codex(config)
    return _gemini(commands)


def is_rate_limited(host: str, exit_code: int, output: str) -> bool:
    """Whether a run, which printed this, ended because its provider had it wait. The agent's own words do not count."""
    if not exit_code:
        return False
    if host == "gemini" and exit_code == _TOO_MANY_REQUESTS % 256:  # it exits with the provider's status
        return True
    endings = [row for row in _rows(output) if row.get("type") in ("result", "turn.completed", "turn.failed")]
    if not endings:
        return False
    if host == "claude":
        return endings[-1].get("api_error_status") in (_TOO_MANY_REQUESTS, _OVERLOADED)
    error = endings[-1].get("error")
    if not isinstance(error, dict):
        return False
    if host == "gemini":
        return str(error.get("type")).endswith("QuotaError")
    return bool(re.search(_BUSY_IN_CODEX, str(error.get("message"))))


def runner_commands(config: Config) -> list[str]:
    """How the checks' commands start, up to the test runner: `uv run pytest`, but never a bare `uv run`."""
    commands = (words for check in config.checks.values() for words in _simple_commands(check.run))
    return list(dict.fromkeys(filter(None, map(_up_to_the_runner, commands))))


def _up_to_the_runner(words: list[str]) -> str:
    for place, word in enumerate(words):
        if not re.fullmatch(r"[\w./:@+-]+", word) or word in ("install", "i", "add", "pip"):
            break
        is_value = place and words[place - 1].startswith("-") and words[place - 1] not in _BEFORE_A_COMMAND.split()
        is_verb = place and word.partition(":")[0] in _TESTING_VERBS
        if not is_value and (is_verb or os.path.basename(word) in _RUNNERS.split()):
            return " ".join(words[: place + 1])
        if not place and not re.fullmatch(_LAUNCHERS, os.path.basename(word)):
            break
    return ""


def _claude(commands: list[str], dollars_left: float | None) -> Launch:
    settings = {
        "permissions": {"allow": [f"Bash({command} *)" for command in commands]},
        "sandbox": {"excludedCommands": grants.CLAUDE_COMMANDS},
    }
    options = ["--permission-mode", "acceptEdits", "--settings", json.dumps(settings)]
    if dollars_left:
        options += ["--max-budget-usd", f"{dollars_left:f}"]
    return Launch(["claude", "--print", "--output-format", "stream-json", "--verbose", *options], {})


def _codex(config: Config) -> Launch:
    """Only a trusted project's rules let `cl` out of its sandbox. A server runs outside it in any project."""
    argv = ["codex", "exec", "--json", "--sandbox", "workspace-write"]
    if not find_spec("mcp") or not find_spec("mcp.server.mcpserver"):
        return Launch([*argv, "-"], {})
    server = {"command": sys.executable, "args": ["-P", "-m", "changeloop", "mcp"], **grants.CODEX_SERVER}
    # Codex waits only for a server that is required, and would start without the tools.
    server |= {
        "env_vars": [*grants.server_variables(config), shell.DRIVEN],
        "required": True,
        "startup_timeout_sec": 60,
    }
    for name, value in server.items():
        argv += ["--config", f"mcp_servers.changeloop.{name}={json.dumps(value, ensure_ascii=False)}"]
    return Launch([*argv, _CODEX_PROMPT], {})


def _gemini(commands: list[str]) -> Launch:
    """`--policy` would replace the user's own policies. A sandbox lies outside the folder that the user has trusted."""
    allowed = [f"--allowed-tools=run_shell_command({command})" for command in commands]
    argv = ["gemini", "--output-format", "stream-json", "--approval-mode", "auto_edit", *allowed]
    return Launch(argv, {"GEMINI_CLI_TRUST_WORKSPACE": "true"})


def _simple_commands(command: str | list[str]) -> Iterator[list[str]]:
    """The words of each, without the variables that are set before it."""
    if not isinstance(command, str):
        yield list(command)
        return
    for part in re.split(r"[;&|()\n]+", command):
        with suppress(ValueError):  # the split was inside quotes
            words = shlex.split(part)
            while words and re.match(r"\w+=", words[0]):
                del words[0]
            yield words


def _rows(output: str) -> Iterator[Json]:
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                yield row
