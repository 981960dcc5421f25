"""Text for a terminal. Escape codes in text that a change wrote are shown, not obeyed."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from changeloop.report import formatting
from changeloop.report.formatting import count as count

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_COLOURS = {
    **dict.fromkeys(("pass", "proven", "accepted", "archived", "delivered", "ok", "fixed", "tested", "valid"), "green"),
    **dict.fromkeys(("fail", "error", "blocking", "problem", "test-gone", "invalid"), "red"),
    **dict.fromkeys(("inconclusive", "stale", "waived", "warning", "landing", "note", "untested", "skip"), "yellow"),
}


def harmless(data: Any) -> Any:
    """The same data, with control characters in its text spelt out."""
    if isinstance(data, str):
        return data if data.isprintable() else formatting.visible(data)
    if isinstance(data, dict):
        return {harmless(key): harmless(value) for key, value in data.items()}
    if hasattr(data, "_fields"):
        return type(data)(*map(harmless, data))
    if isinstance(data, list | tuple):
        return [harmless(item) for item in data]
    return data


def without_colours(log: str) -> str:
    """A tool's own colours, as `harmless` has spelt them, are only noise."""
    return re.sub(r"\\x1b\[[0-9;]*m", "", log)


def paint(text: str, style: str | None) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and text else text


def word(status: str) -> str:
    return paint(status, _COLOURS.get(status))


def one_line(text: str, width: int = 200) -> str:
    return formatting.shortened(text, width)


def indented(text: str, margin: str = "    ") -> Iterator[str]:
    return (margin + line for line in text.split("\n"))


def table(rows: Sequence[Sequence[str]], margin: str = "") -> Iterator[str]:
    widths = [max(_width(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        yield margin + "  ".join(cells).rstrip()


def emit(lines: Iterable[str], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = "".join(f"{line}\n" for line in lines)
    in_colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    stream.write(text if in_colour else formatting.without_colours(text))
    stream.flush()


def _width(cell: str) -> int:
    return len(formatting.without_colours(cell))
