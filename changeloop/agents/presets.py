"""How `cl run` starts each known host without a terminal, and how it tells that one met a rate limit."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.contract.schema import Config
from changeloop.store.project import Project
from changeloop.store.records import Json

PRESETS = ("claude", "codex", "gemini")

_BUSY = (429, 529)


class Launch(NamedTuple):
    """Start it in the sandbox, with the brief on standard input. It prints JSON lines, with its usage among them."""

    argv: list[str]
    environment: dict[str, str]  # to add to the caller's own


def launch(host: str, project: Project, config: Config, sandbox: Path) -> Launch:
    if host == "claude":
        output = ["--output-format", "stream-json", "--verbose"]
        return Launch(["claude", "--print", *output, "--permission-mode", "acceptEdits"], {})
    if host == "codex":
        return Launch(["codex", "exec", "--json", "--sandbox", "workspace-write", "-"], {})
    return Launch(["gemini", "--output-format", "stream-json", "--approval-mode", "auto_edit", "--skip-trust"], {})


def is_rate_limited(host: str, exit_code: int, output: str) -> bool:
    """Whether a run, which printed this, ended because its provider had it wait."""
    return exit_code != 0 and any(row.get("api_error_status") in _BUSY for row in _rows(output))


def _rows(output: str) -> Iterator[Json]:
    for line in output.split("\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(row := json.loads(line), dict):
                yield row
