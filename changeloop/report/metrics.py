"""`cl metrics`: how the loop is doing, from the ledger, the receipts and imported usage."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from changeloop.change.branches import current_config
from changeloop.contract.config import receipts_folder
from changeloop.proof.receipts import Receipts
from changeloop.report import history, outliers, recurring, usage
from changeloop.report.history import DAY, Event, Story
from changeloop.store.project import Project
from changeloop.store.records import Json

_WEEKS = 12
_WEEK = 7 * DAY
_FIRST_MONDAY = 4 * DAY


class _Period(NamedTuple):
    start: float
    end: float = math.inf

    def holds(self, moment: float) -> bool:
        return self.start <= moment < self.end


class _Past(NamedTuple):
    events: list[Event]
    stories: list[Story]
    usages: dict[str, Json]


def metrics(project: Project, days: int | None = None) -> Json:
    config, now = current_config(project), time.time()
    period = _Period(now - days * DAY if days else 0)
    events = history.events_of(project)
    stories = history.stories_of(events)
    past = _Past(events, stories, {story.change: usage.usage_of(project, story.change) for story in stories})
    every = Receipts(receipts_folder(project, config)).every()
    receipts = sorted((each for each in every if period.holds(history.seconds_of(each.time))), key=lambda r: r.time)
    flags = sorted((*outliers.of_runs(events), *outliers.of_changes(stories, past.usages)), key=lambda f: f["time"])
    return {
        "days": days,
        **_figures(past, period),
        "flaky": recurring.flaky(receipts) if receipts else None,
        "outliers": [flag for flag in reversed(flags) if period.holds(history.seconds_of(flag["time"]))],
        "recurring": recurring.recurring([event for event in events if period.holds(event.at)], receipts, config),
        "changes": [_of_change(story, past) for story in stories if period.holds(_ending(story))],
        "weeks": [
            {"start": time.strftime("%Y-%m-%d", time.gmtime(week.start)), **_figures(past, week)}
            for week in _weeks(now)
        ],
    }


def _figures(past: _Past, period: _Period) -> Json:
    events = [event for event in past.events if period.holds(event.at)]
    kinds = Counter(event.kind for event in events)
    ended = [story for story in past.stories if period.holds(_ending(story))]
    cycles = [seconds for story in ended if (seconds := story.cycle_seconds) is not None]
    waits = [seconds for story in past.stories for event, seconds in story.waits() if period.holds(event.at)]
    firsts = [proof for story in past.stories for proof in story.proofs[:1] if period.holds(proof.at)]
    proofs = [event for event in events if event.kind == "prove"]
    reused, ran, saved = (sum(proof.number(name) for proof in proofs) for name in ("reused", "ran", "seconds_saved"))
    usages = [past.usages[story.change] for story in ended]
    denials = sum(event.kind == "guard" and event.text("verdict") == "deny" for event in events)
    return {
        "opened": kinds["new"],
        "landed": kinds["land"],
        "cycle_time": _spread(cycles),
        "review_wait": _spread(waits),
        "first_try": _share(sum(proof.holds for proof in firsts), len(firsts)),
        "rejections": _share(kinds["reject"], kinds["reject"] + kinds["accept"]),
        "undone": _share(kinds["undo"], kinds["land"]),
        "waivers": kinds["waive"],
        "reuse": _share(reused, reused + ran) | {"seconds_saved": round(saved, 3) if proofs else None},
        # With no word from the guard at all, it may just not be installed.
        "guard_denials": denials if any(event.kind == "guard" for event in past.events) else None,
        "usage": usage.total(usages) | {"changes": len(usages), "unmeasured": sum(u["tokens"] is None for u in usages)},
    }


def _of_change(story: Story, past: _Past) -> Json:
    return {
        "change": story.change,
        "proofs": len(story.proofs),
        "cycle_seconds": story.cycle_seconds,
        "check_seconds": story.check_seconds,
        "usage": past.usages[story.change],
    }


def _ending(story: Story) -> float:
    return (story.landing or story.events[-1]).at


def _weeks(now: float) -> list[_Period]:
    next_monday = round(now - (now - _FIRST_MONDAY) % _WEEK) + _WEEK
    return [_Period(start, start + _WEEK) for start in range(next_monday - _WEEKS * _WEEK, next_monday, _WEEK)]


def _spread(seconds: Sequence[float]) -> Json:
    return {"median": median(seconds) if seconds else None, "longest": max(seconds, default=None), "of": len(seconds)}


def _share(count: float, of: float) -> Json:
    return {"count": count, "of": of, "rate": round(count / of, 4) if of else None}
