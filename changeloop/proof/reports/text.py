"""Reads a run's files, or says why it cannot."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from changeloop.proof.reports import Run, Unreadable

LIMIT_MIB = 64

_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\(B|\]8;[^\x1b\x07]*(?:\x1b\\|\x07))")


def reports(run: Run) -> Iterator[tuple[str, bytes]]:
    """What to call each report in a message, and its content."""
    if not run.reports:
        raise Unreadable("the check wrote no report")
    for path in run.reports:
        label = f"the report {path.name}" if len(run.reports) > 1 else "the report"
        content = _load(path, label)
        if not content.strip():
            raise Unreadable(f"{label} is empty")
        yield label, content


def log_lines(run: Run) -> list[str]:
    text = _load(run.log, "the output").decode("utf-8-sig", "replace")
    return re.split(r"\r*\n", without_colour(text))


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


@contextmanager
def expecting(label: str, form: str) -> Iterator[None]:
    """Blames the report when it does not parse, or when walking it meets an unexpected shape."""
    try:
        yield
    except (json.JSONDecodeError, SyntaxError) as error:
        raise Unreadable(f"{label} is cut short or is not {form}: {error}") from error
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError) as error:
        raise Unreadable(f"{label} is not {form}: {error!r}") from error


def _load(path: Path, label: str) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable(f"{label} is missing or is not a file")
        if path.stat().st_size > LIMIT_MIB << 20:
            raise Unreadable(f"{label} is larger than the limit of {LIMIT_MIB} MiB")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"{label} cannot be read: {error}") from error
