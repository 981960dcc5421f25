"""Runs and changes that took three times what is usual for their kind."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from statistics import median

from changeloop.report.history import Event, Story
from changeloop.store.records import Json

_FACTOR = 3
_FEWEST_EARLIER = 3
_MOST_EARLIER = 20
# Below these, three times the usual is noise.
_LEAST_EXCESS = {"run_seconds": 1, "cycle_seconds": 60, "check_seconds": 1, "tokens": 1}


class _Usual:
    """The median of what came before."""

    def __init__(self, measure: str) -> None:
        self._measure = measure
        self.earlier: deque[float] = deque(maxlen=_MOST_EARLIER)

    def flag(self, value: float, event: Event) -> Iterator[Json]:
        usual = median(self.earlier) if len(self.earlier) >= _FEWEST_EARLIER else 0
        if usual and value >= _FACTOR * usual and value - usual >= _LEAST_EXCESS[self._measure]:
            facts = {"measure": self._measure, "value": value, "usual": usual}
            yield {"change": event.change or None, "time": event.text("time"), **facts}


def of_runs(events: Iterable[Event]) -> Iterator[Json]:
    """A failure often ends early, so only passing runs say what is usual."""
    usuals: dict[tuple[str, str], _Usual] = defaultdict(lambda: _Usual("run_seconds"))
    for run in (event for event in events if event.kind == "run"):
        usual = usuals[run.text("check"), run.text("purpose")]
        which = {"check": f"{run.text('check')} {run.text('purpose')}".rstrip(), "receipt": run.text("receipt")}
        yield from (flag | which for flag in usual.flag(run.number("seconds"), run))
        if run.text("status") == "pass":
            usual.earlier.append(run.number("seconds"))


def of_changes(stories: Iterable[Story], usages: dict[str, Json]) -> Iterator[Json]:
    """Each is held against those that had landed by then, so an open change is flagged while it can be stopped."""
    usuals = {measure: _Usual(measure) for measure in ("cycle_seconds", "check_seconds", "tokens")}
    for story in sorted(stories, key=lambda story: (story.landing or story.events[-1]).at):
        values = story.cycle_seconds, story.check_seconds, usages[story.change]["tokens"]
        for usual, value in zip(usuals.values(), values, strict=True):
            if value is not None:
                yield from usual.flag(value, story.landing or story.events[-1])
                if story.landing:
                    usual.earlier.append(value)
