"""What every test reader does last: one result for each id, and messages short enough to show."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from changeloop.proof.reports import Report, Run, names
from changeloop.proof.reports.text import without_colour
from changeloop.proof.results import Result

_WORST_LAST = ("pass", "skip", "fail", "unloaded")
_STACK = re.compile(r"at .*(:\d+|\))$|❯ |stack backtrace:|note: run with|goroutine \d|Require stack:|>? ?\d+ \|")  # noqa: RUF001
_MOST_LINES = 4
_MOST_CHARACTERS = 300


def report(run: Run, tests: Iterable[Result]) -> Report:
    tests = names.distinct(tests)
    loaded = {test.file for test in tests if test.name and test.outcome != "unloaded"}
    by_id: dict[str, Result] = {}  # only a whole file can still be listed twice
    for test in tests:
        if test.outcome == "unloaded" and test.file and test.file in loaded:
            test = test._replace(outcome="fail")  # its tests ran, so it broke later
        if test.message:
            test = test._replace(message=brief(run, test.message))
        by_id[test.id] = worse(by_id.get(test.id, test), test)
    return Report(list(by_id.values()), [])


def worse(first: Result, second: Result) -> Result:
    return max(first, second, key=lambda test: _WORST_LAST.index(test.outcome))


def brief(run: Run, message: str) -> str:
    lines = filter(None, map(str.strip, without_colour(message).splitlines()))
    first = next(lines, "")
    rest = islice(takewhile(lambda line: not _STACK.match(line), lines), _MOST_LINES - 1)
    text = " ".join([first, *rest]).replace(f"{run.root.resolve()}/", "").replace(f"{run.root}/", "")
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"


def is_red(test: Result) -> bool:
    return test.outcome in ("fail", "unloaded")
