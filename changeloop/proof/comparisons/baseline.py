"""The tests that a change must keep: those that ran on the base, and the best knowledge of those that could not."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.proof.comparisons.base_runs import Seen
from changeloop.proof.comparisons.swaps import Swaps
from changeloop.proof.comparisons.tokens import SCRIPTS
from changeloop.proof.results import Result
from changeloop.proof.subject import Subject


class Baseline(NamedTuple):
    tests: list[Result]
    unreadable: list[str]  # files that may have lost a test unseen


def of(subject: Subject, swaps: Swaps, now: Sequence[Result], base: Seen, rerun: Seen | None) -> Baseline:
    """Where the base is broken, the old tests' run on the new code stands in for it, and failing that their text."""
    tests = list(base.tests)
    if rerun:
        tests += (test for test in rerun.tests if not base.tests or test.file in base.unloaded)
    if tests:
        unseen = {*base.unloaded, *(rerun.unloaded if rerun and not base.tests else ())}
    else:
        unseen = set() if _found_no_tests(base) else set(swaps.texts.all_old_tests())
    unseen -= {test.file for test in tests}
    if unseen and not swaps.resteers(base.receipt.check):
        unseen &= set(swaps.edited_tests)
    unreadable = [] if tests else sorted(path for path in unseen if not path.endswith((".py", *SCRIPTS)))
    return Baseline([*_real(subject, swaps, tests), *_spelled_out(subject, swaps, now, unseen)], unreadable)


def _found_no_tests(base: Seen) -> bool:
    return base.receipt.note == "no test ran" and not base.unloaded


def _real(subject: Subject, swaps: Swaps, tests: list[Result]) -> list[Result]:
    """Runners also report failed hooks and mere helper files as tests, and those may well go away."""
    deleted = {path for path in swaps.edited_tests if not subject.diff[path].new}
    helpers = swaps.texts.helpers_among(sorted({test.file for test in tests if not test.name} & deleted))
    red = swaps.texts.tests_in(subject.base.tree, (test.file for test in tests if test.outcome == "fail"))

    def is_real(test: Result) -> bool:
        if test.outcome == "fail":
            return (test.file, test.function) in red or (test.file in deleted and bool(test.name))
        return bool(test.name) or test.file not in helpers

    return [test for test in tests if is_real(test)]


def _spelled_out(subject: Subject, swaps: Swaps, now: Sequence[Result], files: set[str]) -> list[Result]:
    """These count as red. One that is skipped now, and is written as it was, is taken to have been skipped."""
    was, is_now = (swaps.texts.tests_in(tree, files) for tree in (subject.base.tree, subject.tree))
    skipped = {(test.file, test.function) for test in now if test.outcome == "skip"}
    suites = {(test.file, test.function): test.suite for test in now}
    places = [place for place in was if place not in skipped or was[place] != is_now.get(place)]
    return [Result(file, suites.get((file, name), ""), name, "fail") for file, name in places]
