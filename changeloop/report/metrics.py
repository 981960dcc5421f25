"""`cl metrics`: how the loop is doing, from the ledger, the receipts and imported usage."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

from changeloop.change import runs
from changeloop.change.branches import current_config
from changeloop.contract.config import receipts_folder
from changeloop.proof.receipts import Receipts
from changeloop.report import history, outliers, recurring, usage
from changeloop.report.history import DAY, ChangeHistory, Event
from changeloop.report.usage import Usage
from changeloop.store.codec import Inline, Omittable
from changeloop.store.project import Project

_WEEKS = 12
_WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY


class Durations(NamedTuple):
    median: float | None
    longest: float | None
    of: int


class Ratio(NamedTuple):
    count: int  # type: ignore[assignment]
    of: int
    rate: float | None


class Reuse(NamedTuple):
    runs: Inline[Ratio]
    seconds_saved: float | None


class AttemptMetrics(NamedTuple):
    change: str
    number: int
    agent: str
    ending: str
    seconds: float
    tokens: int | None
    cost: float | None
    log: str | None


class ChangeMetrics(NamedTuple):
    change: str
    proofs: int
    cycle_seconds: float | None
    check_seconds: float
    usage: Usage
    attempts: list[AttemptMetrics]


class Period(NamedTuple):
    start: Omittable[str]  # only a week has one
    opened: int
    landed: int
    cycle_time: Durations
    review_wait: Durations
    first_try: Ratio
    rejections: Ratio
    undone: Ratio
    waivers: int
    reuse: Reuse
    guard_denials: int | None
    attempts: int
    agent_seconds: float | None
    usage: Usage


class Metrics(NamedTuple):
    days: int | None
    totals: Inline[Period]
    flaky: list[recurring.FlakyTest] | None  # None without receipts
    outliers: list[outliers.Outlier]
    recurring: list[recurring.Failure]
    changes: list[ChangeMetrics]
    weeks: list[Period]


def metrics(project: Project, days: int | None = None) -> Metrics:
    config, now = current_config(project), time.time()
    since = now - days * DAY if days else 0
    events = history.events_of(project)
    changes = history.by_change(events)
    usages = {each.change: usage.usage_of(project, each.change) for each in changes}
    stored = sorted(Receipts(receipts_folder(project, config)).every(), key=lambda receipt: receipt.time)
    receipts = [receipt for receipt in stored if history.seconds_of(receipt.time) >= since]
    unusual = sorted((*outliers.of_runs(events), *outliers.of_changes(changes, usages)), key=lambda each: each.time)
    measure = partial(_measure, events, changes, usages)
    next_monday = round(now - (now - _FIRST_MONDAY) % _WEEK) + _WEEK
    return Metrics(
        days,
        totals=measure(since, math.inf)._replace(start=None),
        flaky=recurring.flaky(receipts) if receipts else None,
        outliers=[each for each in reversed(unusual) if history.seconds_of(each.time) >= since],
        recurring=recurring.recurring([event for event in events if event.at >= since], receipts, config),
        changes=[_of_change(project, each, usages[each.change]) for each in changes if each.end.at >= since],
        weeks=[measure(start, start + _WEEK) for start in range(next_monday - _WEEKS * _WEEK, next_monday, _WEEK)],
    )


def _measure(
    every: list[Event], changes: list[ChangeHistory], usages: dict[str, Usage], start: float, end: float
) -> Period:
    events = [event for event in every if start <= event.at < end]
    kinds = Counter(event.kind for event in events)
    ended = [each for each in changes if start <= each.end.at < end]
    waits = [seconds for each in changes for event, seconds in each.waits() if start <= event.at < end]
    firsts = [proof for each in changes for proof in each.proofs[:1] if start <= proof.at < end]
    proofs = [event for event in events if event.kind == "prove"]
    reused, ran, saved = (sum(proof.number(name) for proof in proofs) for name in ("reused", "ran", "seconds_saved"))
    spent = [usages[each.change] for each in ended]
    driven = [event.number("seconds") for event in events if event.kind == "attempt"]
    has_guard = any(event.kind == "guard" for event in every)  # if not, it may just not be installed
    return Period(
        start=time.strftime("%Y-%m-%d", time.gmtime(start)),
        opened=kinds["new"],
        landed=kinds["land"],
        cycle_time=_durations([each.cycle_seconds for each in ended if each.cycle_seconds is not None]),
        review_wait=_durations(waits),
        first_try=_ratio(sum(proof.passed for proof in firsts), len(firsts)),
        rejections=_ratio(kinds["reject"], kinds["reject"] + kinds["accept"]),
        undone=_ratio(kinds["undo"], kinds["land"]),
        waivers=kinds["waive"],
        reuse=Reuse(_ratio(int(reused), int(reused + ran)), round(saved, 3) if proofs else None),
        guard_denials=sum(event.is_denial for event in events) if has_guard else None,
        attempts=len(driven),
        agent_seconds=round(sum(driven), 3) if driven else None,
        usage=usage.total(spent)._replace(changes=len(spent), unmeasured=sum(each.tokens is None for each in spent)),
    )


def _of_change(project: Project, change: ChangeHistory, spent: Usage) -> ChangeMetrics:
    attempts = [_of_attempt(project, event) for event in change.events if event.kind == "attempt"]
    return ChangeMetrics(change.change, len(change.proofs), change.cycle_seconds, change.check_seconds, spent, attempts)


def _of_attempt(project: Project, event: Event) -> AttemptMetrics:
    number = int(event.number("ref"))
    log = runs.log_of(project, event.change, number)
    spent = event.number("seconds"), event.facts.get("tokens"), event.facts.get("cost")
    which = event.change, number, event.text("agent"), event.text("ending")
    return AttemptMetrics(*which, *spent, str(log) if log.exists() else None)


def _durations(seconds: Sequence[float]) -> Durations:
    return Durations(median(seconds) if seconds else None, max(seconds, default=None), len(seconds))


def _ratio(count: int, of: int) -> Ratio:
    return Ratio(count, of, round(count / of, 4) if of else None)
