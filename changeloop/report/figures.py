"""The metrics in words, for the terminal and the dashboard alike."""

from collections.abc import Callable
from typing import NamedTuple

from changeloop.report import words
from changeloop.store.records import Json

_MEASURES = {"cycle_seconds": "cycle time", "check_seconds": "check time", "tokens": "tokens"}


class Figure(NamedTuple):
    label: str
    path: str  # to its number, in the metrics of any period
    written: Callable[[float | None], str]
    detail: str
    complete: bool = True

    def number(self, period: Json) -> float | None:
        group, _, name = self.path.partition(".")
        found: float | None = period[group][name] if name else period[group]
        return found

    def text(self, period: Json) -> str:
        return words.at_least(self.written(self.number(period)), complete=self.complete)


def figures(period: Json) -> list[Figure]:
    usage = period["usage"]
    denials = "the guard has recorded nothing" if period["guard_denials"] is None else "of commands and edits"
    unmeasured = f"nothing imported for {usage['unmeasured']} of {words.count(usage['changes'], 'change')}"
    tokens = unmeasured if usage["unmeasured"] else f"for {words.count(usage['changes'], 'change')}"
    cost = "as the records state it" if usage["cost_complete"] else "the records state it only in part"
    cost = "no record states it" if usage["cost"] is None else cost
    return [
        Figure("Landed", "landed", words.quantity, f"{period['opened']:,} opened"),
        Figure("Cycle time", "cycle_time.median", words.duration, _spread(period["cycle_time"], "change")),
        Figure("Wait for a person", "review_wait.median", words.duration, _spread(period["review_wait"], "decision")),
        Figure("Proven at first try", "first_try.rate", words.percent, _part(period["first_try"], "change")),
        Figure("Rejections", "rejections.count", words.quantity, _whole(period["rejections"], "decision")),
        Figure("Undone landings", "undone.count", words.quantity, _whole(period["undone"], "landing")),
        Figure("Waivers", "waivers", words.quantity, "of checks, claims and findings"),
        Figure("Guard denials", "guard_denials", words.quantity, denials),
        Figure("Receipts reused", "reuse.rate", words.percent, _part(period["reuse"], "run")),
        Figure("Time saved", "reuse.seconds_saved", words.duration, "by reusing receipts"),
        Figure("Tokens", "usage.tokens", words.quantity, tokens, usage["tokens_complete"]),
        Figure("Cost", "usage.cost", words.dollars, cost, usage["cost_complete"]),
    ]


def tokens(usage: Json) -> str:
    return words.at_least(words.quantity(usage["tokens"]), complete=usage["tokens_complete"])


def cost(usage: Json) -> str:
    return words.at_least(words.dollars(usage["cost"]), complete=usage["cost_complete"])


def outlier(flag: Json) -> str:
    written = words.quantity if flag["measure"] == "tokens" else words.duration
    what = _MEASURES.get(flag["measure"]) or f"a run of {flag['check']}"
    return f"{what}: {written(flag['value'])}, where {written(flag['usual'])} is usual"


def recurrence(row: Json) -> str:
    changes = f" in {words.count(len(row['changes']), 'change')}" if row["changes"] else ""
    return f"{words.count(row['count'], 'time')}{changes}"


def _spread(spread: Json, noun: str) -> str:
    longest = words.duration(spread["longest"])
    return (
        f"median of {words.count(spread['of'], noun)}, longest {longest}" if spread["of"] else f"no {noun} to measure"
    )


def _part(share: Json, noun: str) -> str:
    return f"{share['count']:,} {_whole(share, noun)}" if share["of"] else f"no {noun} to measure"


def _whole(share: Json, noun: str) -> str:
    return f"of {words.count(share['of'], noun)}"
