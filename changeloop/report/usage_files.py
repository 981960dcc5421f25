"""The JSON objects in a usage file: one document, JSON lines, or indented documents one after another."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from changeloop.errors import Invalid, Problem
from changeloop.store.records import Json

FORMATS = "Give the saved session or the JSON output of Claude Code, Codex or Gemini CLI, or OpenTelemetry spans."


def files_at(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.suffix in (".json", ".jsonl")) if path.is_dir() else [path]


def rows_of(path: Path, tell: Callable[[str], None]) -> Iterator[Json]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for document in _documents(path, file, tell):
                rows = document if isinstance(document, list) else [document]
                yield from (row for row in rows if isinstance(row, dict))
    except OSError as error:
        raise invalid(path, None, f"It cannot be read: {error.strerror}.", "Check the path.") from error


def invalid(path: Path, line: int | None, message: str, fix: str = FORMATS) -> Invalid:
    return Invalid.of("invalid-usage", [Problem(str(path), line, message, fix)])


def _documents(path: Path, file: TextIO, tell: Callable[[str], None]) -> Iterator[object]:
    """Line by line, since a transcript can be larger than memory."""
    has_rows = False
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        try:
            yield json.loads(line)
        except (ValueError, RecursionError) as error:
            if not has_rows:
                yield from _indented(path, line + file.read(), number)
            elif line.endswith("\n"):
                raise invalid(path, number, "This line is not JSON.", "Remove the line, then import again.") from error
            else:
                tell(f"The last line of {path} is cut short, so it was left out. Import again when it is whole.")
        has_rows = True


def _indented(path: Path, text: str, first_line: int) -> Iterator[object]:
    decoder, position = json.JSONDecoder(), 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        try:
            document, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise invalid(path, first_line + getattr(error, "lineno", 1) - 1, "This is not JSON.") from error
        yield document
