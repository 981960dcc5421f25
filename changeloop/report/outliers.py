"""Runs and changes that took three times what is usual for their kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from changeloop.report.history import ChangeHistory, Event
from changeloop.report.usage import Usage
from changeloop.store.codec import Omittable

_FACTOR = 3
_MIN_SAMPLES = 3
_MAX_SAMPLES = 20
# A smaller excess over the median is noise.
_MIN_EXCESS = {"run_seconds": 1, "cycle_seconds": 60, "check_seconds": 1, "tokens": 1}


class Outlier(NamedTuple):
    change: str | None
    time: str
    measure: str
    value: float
    usual: float
    check: Omittable[str] = None
    receipt: Omittable[str] = None


def of_runs(events: Iterable[Event]) -> Iterator[Outlier]:
    """A failure often ends early, so only passing runs count towards the median."""
    samples: dict[str, list[float]] = defaultdict(list)
    for run in (event for event in events if event.kind == "run"):
        check = f"{run.text('check')} {run.text('purpose')}".rstrip()
        if outlier := _compare("run_seconds", run.number("seconds"), samples[check], run):
            yield outlier._replace(check=check, receipt=run.text("receipt"))
        if run.text("status") == "pass":
            samples[check].append(run.number("seconds"))


def of_changes(changes: Iterable[ChangeHistory], usages: dict[str, Usage]) -> Iterator[Outlier]:
    """A change is compared with those that had landed by then, so an open one is flagged while it can be stopped."""
    samples: dict[str, list[float]] = {"cycle_seconds": [], "check_seconds": [], "tokens": []}
    for each in sorted(changes, key=lambda each: each.end.at):
        values = each.cycle_seconds, each.check_seconds, usages[each.change].tokens
        for measure, value in zip(samples, values, strict=True):
            if value is not None and (outlier := _compare(measure, value, samples[measure], each.end)):
                yield outlier
            if value is not None and each.landing:
                samples[measure].append(value)


def _compare(measure: str, value: float, earlier: list[float], event: Event) -> Outlier | None:
    usual = len(earlier) >= _MIN_SAMPLES and median(earlier[-_MAX_SAMPLES:])
    if usual and value >= _FACTOR * usual and value - usual >= _MIN_EXCESS[measure]:
        return Outlier(event.change or None, event.text("time"), measure, value, usual)
    return None
