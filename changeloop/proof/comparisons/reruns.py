"""Running the base's tests on the new code: only the files that an edit could reach, and again where one fails."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from changeloop.proof.comparisons import base_runs, losses
from changeloop.proof.comparisons.base_runs import Seen
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.job import Job, fit_a_command
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.store import records

EVERY_FILE: Sequence[str] = ()

_TRIES_ALONE = 2
_NAMED_AS_TESTS = r"(^|/)test_[^/]*\.py$|[._](test|spec)\.\w+$"


class Cleared(NamedTuple):
    """Tests that failed in the rerun, though the change is not to blame."""

    flaky: list[Result]
    only_alone: list[Result]  # they need the other files to run with them


class Reruns(NamedTuple):
    scheduler: Scheduler
    subject: Subject
    mixed: MixedTrees
    check: str
    retry: bool

    def scope(self, now: Sequence[Result], base: Seen) -> Sequence[str] | None:
        """The files to run. None if the change can have made no old test pass."""
        mixed = self.mixed
        changed = mixed.seen_by(self.check, mixed.changed_tests)
        reach = mixed.texts.reach(self.check)
        if mixed.resteers(self.check) or any(reach.get(path) == "any" for path in changed):
            return EVERY_FILE
        if not base.tests and set(changed).intersection(mixed.edited_tests):
            return EVERY_FILE
        old_files = {test.file for test in base.tests if test.name}
        at_stake = self._at_stake(changed, base)
        without_tests = {*map(_owner, changed), *at_stake} - old_files - {test.file for test in now if test.name}
        if not all(map(self._is_of_another_suite, without_tests)) or at_stake.intersection(base.unloaded):
            return EVERY_FILE
        if not (files := at_stake & old_files):
            return None
        if mixed.texts.keeps_state:
            return EVERY_FILE
        return sorted(files) if self._can_take(files) and files < old_files else EVERY_FILE

    def run(self, files: Sequence[str], base: Seen) -> Seen | None:
        """Whatever keeps a run of some files from reaching all their tests, the whole suite decides."""
        if files:
            receipt = self._look(self._job(files))
            if not receipt:
                return None
            reached = {losses.function_of(test) for test in receipt.tests}
            if all(losses.function_of(test) in reached for test in base.tests if test.file in files):
                return Seen(receipt, [], files)
        return base_runs.past_unloaded(self.mixed, lambda without: self._look(self._job(EVERY_FILE, without)))

    def clear(self, failed: Sequence[Result], rerun: Seen) -> Cleared | None:
        """Passing alone is not enough, since the change may break a test only in company. None while a run is due."""
        files = sorted({test.file for test in failed})
        passed = self._passing_alone(failed, files) if self._can_take(files) else list(failed)
        if passed is None:
            return None
        needy = self._needing_company([test for test in failed if test not in passed], files) if rerun.files else []
        if needy is None:
            return None
        unconfirmed = [] if files == rerun.files else passed
        broken = self._failing_in_company([*unconfirmed, *needy], rerun)
        if broken is None:
            return None
        return Cleared([test for test in passed if test not in broken], [test for test in needy if test not in broken])

    def _at_stake(self, changed: Sequence[str], base: Seen) -> set[str]:
        """The files whose old tests an edit could make pass."""
        reach, edited = self.mixed.texts.reach(self.check), set(self.mixed.edited_tests)
        files = {_owner(path) for path in changed if _owner(path) != path}.intersection(
            test.file for test in base.tests
        )
        tests = (path for path in changed if path in edited and _owner(path) == path)
        files.update(path for path in tests if reach.get(path) != "none" or self._overrides(path, base))
        return files.union(self.mixed.seen_by(self.check, self.mixed.texts.importers(files)) if files else ())

    def _can_take(self, files: Collection[str]) -> bool:
        return bool(self.subject.config.checks[self.check].run_tests) and all(files) and fit_a_command(files)

    def _needing_company(self, tests: Sequence[Result], files: Sequence[str]) -> list[Result] | None:
        """Those that do not pass alone on the base either."""
        if not tests:
            return []
        job = self.scheduler.job(self.subject, self.check, self.subject.base.tree, "on the base", files)
        alone = self.scheduler.look(job, "to see whether those tests can run alone", retry=self.retry)
        return list(set(tests) - set(_passing(tests, alone))) if alone else None

    def _failing_in_company(self, tests: Sequence[Result], rerun: Seen) -> set[Result] | None:
        if not tests:
            return set()
        whole = self._look(_again(self._job(EVERY_FILE, self.mixed.test_files(rerun.unloaded)), 0))
        return set(tests) - set(_passing(tests, whole)) if whole else None

    def _passing_alone(self, failed: Sequence[Result], files: Sequence[str]) -> list[Result] | None:
        passed: set[Result] = set()
        for attempt in range(1, _TRIES_ALONE + 1):
            if len(passed) < len(failed):
                if not (receipt := self._look(_again(self._job(files), attempt))):
                    return None
                passed.update(_passing(failed, receipt))
        return [test for test in failed if test in passed]

    def _is_of_another_suite(self, path: str) -> bool:
        """As against a helper, or data, which any test may use."""
        tree = self.subject.base.tree if path in self.mixed.edited_tests else self.subject.tree
        return bool(re.search(_NAMED_AS_TESTS, path) and self.mixed.texts.tests_in(tree, [path]))

    def _overrides(self, path: str, base: Seen) -> bool:
        """An added method takes the place of an inherited test of its name."""
        was, now = (self.mixed.texts.tests_in(tree, [path]) for tree in (self.subject.base.tree, self.subject.tree))
        added = {name for _, name in now.keys() - was.keys()}
        return path.endswith(".py") and any(test.suite and test.function in added for test in base.tests)

    def _job(self, files: Sequence[str], without: Collection[str] = ()) -> Job:
        tree = self.mixed.snapshot_with_old_tests(self.check, without)
        return self.scheduler.job(self.subject, self.check, tree, "with the old tests", files)

    def _look(self, job: Job) -> Receipt | None:
        why = "to see whether the old tests pass on the new code"
        return base_runs.look(self.scheduler, self.subject, job, why, retry=self.retry)


def _owner(path: str) -> str:
    """The test file of a snapshot, and any other file itself."""
    return re.sub(r"__snapshots__/([^/]+)\.snap$", r"\1", path)


def _again(job: Job, attempt: int) -> Job:
    key = job.key._replace(digest=records.digest("again", attempt, job.key.digest))
    return job._replace(key=key, purpose=f"{job.purpose}, again")


def _passing(tests: Sequence[Result], receipt: Receipt) -> list[Result]:
    reached, broken = {losses.function_of(test) for test in receipt.tests}, set(losses.broken(tests, receipt.tests))
    return [test for test in tests if losses.function_of(test) in reached and test not in broken]
