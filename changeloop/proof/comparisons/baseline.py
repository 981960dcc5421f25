"""The tests that a change must keep: those that ran on the base, and the best knowledge of those that could not."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.proof.comparisons.base_runs import Seen
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.results import Result
from changeloop.proof.subject import Subject
from changeloop.proof.syntax.endings import SCRIPTS


class Baseline(NamedTuple):
    tests: list[Result]
    unreadable: list[str]  # files that may have lost a test unseen


def of(subject: Subject, mixed: MixedTrees, now: Sequence[Result], base: Seen, rerun: Seen | None) -> Baseline:
    """Where the base is broken, the old tests' run on the new code stands in for it, and failing that their text."""
    tests = list(base.tests)
    if rerun:
        unloaded = set(base.unloaded)
        tests += [test for test in rerun.tests if not tests or test.file in unloaded]
    if tests:
        unseen = {*base.unloaded, *(rerun.unloaded if rerun and not base.tests else ())}
    elif base.receipt.category == "no-tests" and not base.unloaded:
        unseen = set()
    else:
        unseen = set(mixed.texts.all_old_tests())
    unseen -= {test.file for test in tests}
    if unseen and not mixed.resteers(base.receipt.check):
        unseen &= set(mixed.edited_tests)
    unreadable = [] if tests else sorted(path for path in unseen if not path.endswith((".py", *SCRIPTS)))
    return Baseline([*_real(subject, mixed, tests), *_spelled_out(subject, mixed, now, unseen)], unreadable)


def _real(subject: Subject, mixed: MixedTrees, tests: list[Result]) -> list[Result]:
    """Runners also report failed hooks and mere helper files as tests, and those may well go away."""
    deleted = {path for path in mixed.edited_tests if not subject.diff[path].new}
    helpers = mixed.texts.helpers_among(sorted({test.file for test in tests if not test.name} & deleted))
    red = mixed.texts.tests_in(subject.base.tree, (test.file for test in tests if test.outcome == "fail"))

    def is_real(test: Result) -> bool:
        if test.outcome == "fail":
            return (test.file, test.function) in red or (test.file in deleted and bool(test.name))
        return bool(test.name) or test.file not in helpers

    return [test for test in tests if is_real(test)]


def _spelled_out(subject: Subject, mixed: MixedTrees, now: Sequence[Result], files: set[str]) -> list[Result]:
    """These count as red. One that is skipped now, and is written as it was, is taken to have been skipped."""
    was, is_now = (mixed.texts.tests_in(tree, files) for tree in (subject.base.tree, subject.tree))
    skipped = {(test.file, test.function) for test in now if test.outcome == "skip"}
    suites = {(test.file, test.function): test.suite for test in now}
    places = [place for place in was if place not in skipped or was[place] != is_now.get(place)]
    return [Result(file, suites.get((file, name), ""), name, "fail") for file, name in places]
