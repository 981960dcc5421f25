"""Selectors, by which claims name tests. Only `*` is special."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate

from changeloop.proof.results import Result

_MOST_SCANS = 16  # with more selectors, it is quicker to spell out each test's names once
_NAMESAKE = re.compile(r"(?<=\])\[\d+\]$")


def matching(selector: str, tests: Iterable[Result]) -> list[Result]:
    """A selector is a test's id, or whole parts of it: its file, its suite, its name with or without parameters."""
    selector = selector.removeprefix("./")
    fits = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", selector))).match if "*" in selector else selector.__eq__
    hint = max(re.split(r"\*|::|\.", selector), key=len)
    return [test for test in tests if test.outcome != "unloaded" and hint in test.id and any(map(fits, _names(test)))]


def matching_each(selectors: Iterable[str], tests: Sequence[Result]) -> dict[str, list[Result]]:
    listed = dict.fromkeys(selectors)
    if len(listed) <= _MOST_SCANS:
        return {selector: matching(selector, tests) for selector in listed}
    by_name: dict[str, list[Result]] = {selector.removeprefix("./"): [] for selector in listed}
    for test in tests:
        if test.outcome != "unloaded":
            for name in by_name.keys() & _names(test):
                by_name[name].append(test)
    patterns = {selector: matching(selector, tests) for selector in listed if "*" in selector}
    return {selector: by_name[selector.removeprefix("./")] for selector in listed} | patterns


def matching_any(selectors: Iterable[str], tests: Sequence[Result]) -> list[Result]:
    return list(dict.fromkeys(test for matched in matching_each(selectors, tests).values() for test in matched))


def near(selector: str, tests: Iterable[Result]) -> list[str]:
    by_name: dict[str, str] = {}
    for test in tests:
        if test.outcome != "unloaded":
            by_name.setdefault(test.function, test._replace(name=test.function).id)
    return [by_name[name] for name in difflib.get_close_matches(selector.rpartition("::")[2], by_name, 3)]


def _names(test: Result) -> Iterator[str]:
    yield test.id  # first, since most patterns need no other
    scopes = [part for part in (test.file, *test.suite.split("::")) if part]
    for name in {test.name, test.function, _NAMESAKE.sub("", test.name)}:
        parts = [*scopes, name]
        yield from ("::".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end))
        yield f"{test.file}::{name}"
        if test.suite:
            yield f"{scopes[-1].rpartition('.')[2]}.{name}"  # as unittest spells it
