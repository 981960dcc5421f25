"""Selectors, by which claims name tests. Only `*` is special."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import translate

from changeloop.proof.results import Result


def matching(selector: str, tests: Iterable[Result]) -> list[Result]:
    """A selector is a test's id, or whole parts of it: its file, its suite, its name with or without parameters."""
    selector = selector.removeprefix("./")
    fits = re.compile(translate(re.sub(r"[?\[]", r"[\g<0>]", selector))).match if "*" in selector else selector.__eq__
    hint = max(re.split(r"\*|::|\.", selector), key=len)
    return [test for test in tests if test.outcome != "unloaded" and hint in test.id and any(map(fits, _names(test)))]


def matching_any(selectors: Iterable[str], tests: Sequence[Result]) -> list[Result]:
    return list(dict.fromkeys(test for selector in selectors for test in matching(selector, tests)))


def near(selector: str, tests: Iterable[Result]) -> list[str]:
    from difflib import get_close_matches

    by_name: dict[str, str] = {}
    for test in tests:
        if test.outcome != "unloaded":
            by_name.setdefault(test.function, test._replace(name=test.function).id)
    return [by_name[name] for name in get_close_matches(selector.rpartition("::")[2], by_name, 3)]


def _names(test: Result) -> Iterator[str]:
    scopes = [part for part in (test.file, *test.suite.split("::")) if part]
    for name in {test.name, test.function}:
        parts = [*scopes, name]
        yield from ("::".join(parts[start:end]) for end in range(1, len(parts) + 1) for start in range(end))
        yield f"{test.file}::{name}"
        if test.suite:
            yield f"{scopes[-1].rpartition('.')[2]}.{name}"  # as unittest spells it
