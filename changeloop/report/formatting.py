"""Formats numbers and untrusted text, for the terminal and the pages."""

import re

from changeloop.change.answers import Running

UNKNOWN = "unknown"

_COLOUR_CODES = r"\x1b\[[0-9;?]*[ -/]*[@-~]"
_INVISIBLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
_UNITS = ((86400, " d"), (3600, " h"), (60, " min"))
_MAGNITUDES = ((10**9, "B"), (10**6, "M"), (10**3, "k"))


def visible(text: str) -> str:
    """Characters that hide or reorder what follows them are spelt out."""
    return re.sub(_INVISIBLE, lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def without_colours(text: str) -> str:
    return re.sub(_COLOUR_CODES, "", text)


def shortened(text: str, width: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if 0 < seconds < 0.1:
        return f"{seconds * 1000:.0f} ms"
    return _scaled(seconds, _UNITS, " s")


def quantity(number: float | None) -> str:
    return UNKNOWN if number is None else _scaled(number, _MAGNITUDES, "")


def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return UNKNOWN
    return f"${cost:.4f}" if 0 < cost < 0.01 else f"${cost:,.2f}"


def usage(tokens: int | None, cost: float | None) -> list[str]:
    """Those of the two that are known."""
    amounts = ((tokens, f"{quantity(tokens)} tokens"), (cost, dollars(cost)))
    return [words for amount, words in amounts if amount is not None]


def progress(running: Running) -> str:
    parts = [running.phase, *usage(running.tokens, running.cost)]
    if running.attempt:
        parts.insert(0, f"attempt {running.attempt}")
    return ": ".join(filter(None, (", ".join(parts), running.last_line)))


def at_least(amount: str, *, complete: bool) -> str:
    return amount if complete or amount == UNKNOWN else f"at least {amount}"


def moment(time: str) -> str:
    """A time of cl's records, to the minute."""
    return f"{time[:10]} {time[11:16]} UTC" if time else ""


def _scaled(number: float, units: tuple[tuple[int, str], ...], smallest: str) -> str:
    size, unit = next((step for step in units if number >= step[0]), (1, smallest))
    if number / size >= 100:
        return f"{number / size:,.0f}{unit}"
    return f"{number / size:.1f}".removesuffix(".0") + unit
