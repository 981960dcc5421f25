"""The metrics in words, for the terminal and the dashboard alike."""

from collections.abc import Callable
from typing import NamedTuple

from changeloop.report.formatting import at_least, count, dollars, duration, percent, quantity
from changeloop.report.metrics import Durations, Period, Ratio
from changeloop.report.outliers import Outlier
from changeloop.report.recurring import Failure
from changeloop.report.usage import Usage

_MEASURES = {"cycle_seconds": "cycle time", "check_seconds": "check time", "tokens": "tokens"}


class Row(NamedTuple):
    label: str
    number: float | None
    format: Callable[[float | None], str]
    detail: str
    complete: bool = True

    @property
    def text(self) -> str:
        return at_least(self.format(self.number), complete=self.complete)


def rows(period: Period) -> list[Row]:
    usage = period.usage
    denials = "the guard has recorded nothing" if period.guard_denials is None else "of commands and edits"
    measured = f"for {count(usage.changes or 0, 'change')}"
    if usage.unmeasured:
        measured = f"nothing imported for {usage.unmeasured} of {count(usage.changes or 0, 'change')}"
    stated = "as the records state it" if usage.cost_complete else "the records state it only in part"
    if usage.cost is None:
        stated = "no record states it"
    return [
        Row("Landed", period.landed, quantity, f"{period.opened:,} opened"),
        Row("Cycle time", period.cycle_time.median, duration, _durations(period.cycle_time, "change")),
        Row("Wait for a person", period.review_wait.median, duration, _durations(period.review_wait, "decision")),
        Row("Proven at first try", period.first_try.rate, percent, _ratio(period.first_try, "change")),
        Row("Rejections", period.rejections.count, quantity, f"of {count(period.rejections.of, 'decision')}"),
        Row("Undone landings", period.undone.count, quantity, f"of {count(period.undone.of, 'landing')}"),
        Row("Waivers", period.waivers, quantity, "of checks, claims and findings"),
        Row("Guard denials", period.guard_denials, quantity, denials),
        Row("Receipts reused", period.reuse.runs.rate, percent, _ratio(period.reuse.runs, "run")),
        Row("Time saved", period.reuse.seconds_saved, duration, "by reusing receipts"),
        Row("Agent time", period.agent_seconds, duration, f"in {count(period.attempts, 'attempt')} of cl run"),
        Row("Tokens", usage.tokens, quantity, measured, usage.tokens_complete),
        Row("Cost", usage.cost, dollars, stated, usage.cost_complete),
    ]


def tokens(usage: Usage) -> str:
    return at_least(quantity(usage.tokens), complete=usage.tokens_complete)


def cost(usage: Usage) -> str:
    return at_least(dollars(usage.cost), complete=usage.cost_complete)


def outlier(found: Outlier) -> str:
    show = quantity if found.measure == "tokens" else duration
    what = _MEASURES.get(found.measure, f"a run of {found.check}")
    return f"{what}: {show(found.value)}, where {show(found.usual)} is usual"


def recurrence(failure: Failure) -> str:
    changes = f" in {count(len(failure.changes), 'change')}" if failure.changes else ""
    return count(failure.count, "time") + changes


def _durations(times: Durations, noun: str) -> str:
    if not times.of:
        return f"no {noun} to measure"
    return f"median of {count(times.of, noun)}, longest {duration(times.longest)}"


def _ratio(ratio: Ratio, noun: str) -> str:
    if not ratio.of:
        return f"no {noun} to measure"
    return f"{ratio.count:,} of {count(ratio.of, noun)}"
