"""Text for a terminal. Whatever a change wrote stays text: no escape code of its own gets through."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

_ESCAPES = r"\x1b\[[0-9;?]*[ -/]*[@-~]"
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069]"
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_COLOURS = {
    **dict.fromkeys(("pass", "proven", "accepted", "archived", "delivered", "ok", "fixed", "tested", "valid"), "green"),
    **dict.fromkeys(("fail", "error", "blocking", "problem", "test-gone", "invalid"), "red"),
    **dict.fromkeys(("inconclusive", "stale", "waived", "warning", "landing", "note", "untested", "skip"), "yellow"),
}


def harmless(data: Any) -> Any:
    """The same data, with control characters in its text spelt out."""
    if isinstance(data, str):
        return data if data.isprintable() else re.sub(_UNPRINTABLE, _spelt, data.replace("\r\n", "\n"))
    if isinstance(data, dict):
        return {harmless(key): harmless(value) for key, value in data.items()}
    return [harmless(item) for item in data] if isinstance(data, list | tuple) else data


def without_colours(log: str) -> str:
    """A tool's own colours, as `harmless` has spelt them, are only noise."""
    return re.sub(r"\\x1b\[[0-9;]*m", "", log)


def paint(text: str, style: str | None) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and text else text


def word(status: str) -> str:
    return paint(status, _COLOURS.get(status))


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def indented(text: str, margin: str = "    ") -> Iterator[str]:
    return (margin + line for line in text.split("\n"))


def table(rows: Sequence[Sequence[str]], margin: str = "") -> Iterator[str]:
    widths = [max(_width(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        yield (
            margin
            + "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def emit(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = "".join(f"{line}\n" for line in lines)
    in_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    stream.write(text if in_colour else re.sub(_ESCAPES, "", text))
    stream.flush()


def _width(cell: str) -> int:
    return len(re.sub(_ESCAPES, "", cell))


def _spelt(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()
