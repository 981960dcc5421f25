"""The editable-install trap: a Python that imports the project from another checkout passes whatever is proven."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlparse

FIX = "Give each worktree its own environment, as with `setup: {run: uv sync}` and `run: uv run pytest`"

_COMMAND_WORD = r"(?:^|[;&|(\n])\s*(?:(?:\w+=\S*|!|exec|env|time|then|do)\s+)*(\"[^\"]+\"|'[^']+'|[^\s;&|()]+)"
_LAUNCHERS = ("make", "just", "sh", "bash")


class Trap(NamedTuple):
    environment: str
    source: Path

    def __str__(self) -> str:
        return f"{self.environment} imports from {self.source} (an editable install, or a path)"


def find_trap(
    command: str | list[str], worktree: Path, env: Mapping[str, str], checkouts: Sequence[Path]
) -> Trap | None:
    """Where the command would import code of the repository from anywhere but the worktree."""

    def is_elsewhere(source: Path) -> bool:
        return not source.is_relative_to(worktree) and any(source.is_relative_to(root) for root in checkouts)

    for entry in filter(None, env.get("PYTHONPATH", "").split(os.pathsep)):
        if is_elsewhere(source := (worktree / entry).resolve()):
            return Trap("$PYTHONPATH", source)
    for prefix in _environments(command, worktree, env.get("PATH", "")):
        for source in _editable_sources(prefix):
            if is_elsewhere(source) and not source.is_relative_to(prefix.resolve()):
                return Trap(str(prefix), source)
    return None


def holds_installed_copy(worktree: Path, environments: Sequence[str]) -> bool:
    """Whether an environment in the worktree has code of the worktree installed as a copy."""
    return any(
        source.is_relative_to(worktree) and not is_editable
        for prefix in {*_own_environments(worktree), *(worktree / folder for folder in environments)}
        for source, is_editable in _local_installs(prefix)
    )


def _environments(command: str | list[str], worktree: Path, search_path: str) -> set[Path]:
    if isinstance(command, str):
        words = [word.strip("'\"") for word in re.findall(_COMMAND_WORD, command)]
    else:
        words = command[:1]
    own = _own_environments(worktree)
    if not own and any(word in _LAUNCHERS or ("/" in word and not os.path.isabs(word)) for word in words):
        words += ["python", "python3"]  # a script may call either
    programs = [worktree / word if "/" in word else shutil.which(word, path=search_path) for word in words]
    return {*own, *(prefix for program in programs if program for prefix in _environments_of(Path(program)))}


def _environments_of(program: Path) -> Iterator[Path]:
    """A native tool such as ruff imports nothing, wherever it is installed."""
    if program.name.startswith(("python", "pypy")):
        yield program.parent.parent
        return
    with suppress(OSError), program.open("rb") as file:
        start = file.read(512)
        if start.startswith(b"#!") and b"python" in start:
            yield program.resolve().parent.parent


def _own_environments(worktree: Path) -> list[Path]:
    return [marker.parent for marker in worktree.glob("*/pyvenv.cfg")]


def _editable_sources(prefix: Path) -> Iterator[Path]:
    yield from (source for source, is_editable in _local_installs(prefix) if is_editable)
    for listing in prefix.glob("lib/*/site-packages/*.pth"):
        lines = os.fsdecode(listing.read_bytes()).splitlines()
        yield from (Path(line).resolve() for line in lines if line.startswith("/"))


def _local_installs(prefix: Path) -> Iterator[tuple[Path, bool]]:
    for record in prefix.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(ValueError, KeyError):
            origin = json.loads(record.read_bytes())
            yield Path(unquote(urlparse(origin["url"]).path)).resolve(), bool(origin["dir_info"].get("editable"))
