"""The first comparison: how do a claim's tests fare on the base?"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from changeloop.errors import listing
from changeloop.proof import first_run, selectors
from changeloop.proof.base_job import job_on_base
from changeloop.proof.claims import ClaimVerdict
from changeloop.proof.comparisons import base_runs
from changeloop.proof.comparisons.mixed_trees import MixedTrees, Runner
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import OnBase, Subject
from changeloop.store import records

_MOST_ATTEMPTS = 4
_FIGURE = r"\b[a-f]{4,}\b|(?<![a-f])[a-f]*+\d[\da-f]*"
_HOLLOW = OnBase("green", "its test uses nothing but constants, so no code can make it fail")
# One red test makes a claim new, and keeps it from being kept.
_DECISIVE_FIRST = {"new": ("red", "absent", "unknown", "green"), "kept": ("red", "unknown", "absent", "green")}


def try_on_base(
    scheduler: Scheduler, subject: Subject, mixed: MixedTrees, verdict: ClaimVerdict, files: Collection[str]
) -> OnBase | None:
    """None while a run is still wanted. Claims share their runs through `files`, the test files of them all."""
    found = _colour(scheduler, subject, mixed, verdict, files)
    if not found or found.colour != ("absent" if verdict.claim.kind == "new" else "green"):
        return found
    # No run has seen these tests fail, so only their text can show that they must, or never will.
    unseen = [test for test in verdict.tests if test.id in found.tests or verdict.claim.kind == "kept"]
    edited = {test.file for test in unseen if test.file in subject.diff}
    written = mixed.texts.tests_in(subject.tree, edited)
    if all((body := written.get((test.file, test.function))) and body.is_hollow for test in unseen):
        return _HOLLOW
    lacking = mixed.texts.new_names_used(edited) if found.does_not_load else {}
    if red := [test for test in unseen if (test.file, test.function) in lacking]:
        note = f"{red[0].id} needs `{lacking[red[0].file, red[0].function]}`"
        return OnBase("red", note, found.tests, red=tuple(test.id for test in red))
    return found


def note_on(verdict: ClaimVerdict) -> str:
    """Which tests carry a new claim, where it also names guards."""
    if verdict.claim.kind != "new" or not verdict.on_base or verdict.on_base.colour != "red":
        return ""
    red = dict.fromkeys(test.function for test in verdict.tests if test.id in verdict.on_base.red)
    guards = {test.function for test in verdict.tests}.difference(red)
    return f"red on the base: {listing(red)}; not red there: {listing(sorted(guards))}" if guards else ""


def _colour(
    scheduler: Scheduler, subject: Subject, mixed: MixedTrees, verdict: ClaimVerdict, files: Collection[str]
) -> OnBase | None:
    claim = verdict.claim
    waiver = subject.waivers.of("finding", f"claim-untried:{claim.id}", _basis(subject, verdict))
    narrows = first_run.can_narrow(scheduler.project, subject, claim.check, files)
    trial = _Trial(scheduler, subject, mixed, claim.check, sorted(files) if narrows else [], retry=not waiver)
    if claim.kind == "kept":
        base = scheduler.look(job_on_base(scheduler, subject, claim.check), "to see what passed before")
        if not base:
            return None
        if {test.id for test in verdict.tests} <= {test.id for test in base.tests if test.outcome == "pass"}:
            return OnBase("green")
    found = _decisive(trial, verdict)
    if not found or not narrows or found.colour not in ("red", "absent"):
        return found
    # A test that cannot pass without the other files is red on any code.
    control = scheduler.look(
        first_run.job_for(scheduler, subject, claim.check, trial.files), first_run.WHY, retry=trial.retry
    )
    if not control:
        return None
    passes_alone = {test.id for test in control.tests if test.outcome == "pass"}.issuperset(found.tests)
    return found if passes_alone else _decisive(trial._replace(files=[]), verdict)


def _decisive(trial: "_Trial", verdict: ClaimVerdict) -> OnBase | None:
    results = [trial.run(selector, verdict) for selector in verdict.claim.tests]
    known = [result for result in results if result]
    if len(known) < len(results):
        return None
    first = min(known, key=lambda result: _DECISIVE_FIRST[verdict.claim.kind].index(result.colour))
    return first._replace(tests=sum((each.tests for each in known), ()), red=sum((each.red for each in known), ()))


def findings_of(subject: Subject, verdict: ClaimVerdict) -> Iterator[Finding]:
    claim, on_base = verdict.claim, verdict.on_base
    if not on_base:
        return
    place = verdict.tests[0].file if verdict.tests else ""
    common = Finding("", claim.id, "", "", place=place, basis=_basis(subject, verdict))
    if on_base.colour == "unknown":
        message = f"The claim `{claim.id}` could not be tried on the base: {on_base.note}."
        fix = "Fix the cause, or ask a person to waive this."
        yield common._replace(code="claim-untried", message=message, fix=fix)
    elif on_base == _HOLLOW:
        message = f"The claim `{claim.id}` proves nothing: {on_base.note}."
        yield common._replace(code="claim-vacuous", message=message, fix="Make the test call the code and check it.")
    elif (claim.kind, on_base.colour) == ("new", "green"):
        message = f"The claim `{claim.id}` proves nothing: {on_base.note} without the change."
        fix = "Make the test fail without the change. If the behaviour is not new, say `kind: kept`."
        yield common._replace(code="claim-vacuous", message=message, fix=fix)
    elif (claim.kind, on_base.colour) == ("kept", "red"):
        message = f"The claim `{claim.id}` says `kept`, but {on_base.note} without the change."
        yield common._replace(code="claim-not-kept", message=message, fix="The behaviour is new: say `kind: new`.")


def _basis(subject: Subject, verdict: ClaimVerdict) -> str:
    edits = {test.file: subject.diff[test.file].new for test in verdict.tests if test.file in subject.diff}
    return records.digest(verdict.claim._asdict(), edits)


class _Trial(NamedTuple):
    """Runs the base with the new test files, leaving out those that keep the runner from reaching a claim's own."""

    scheduler: Scheduler
    subject: Subject
    mixed: MixedTrees
    check: str
    files: list[str]  # for `run_tests`; empty if the whole suite must run
    retry: bool

    def run(self, selector: str, verdict: ClaimVerdict) -> OnBase | None:
        tests = selectors.matching(selector, verdict.tests)
        own = {test.file for test in tests}
        left_out: set[str] = set()
        runner: Runner = "new files"
        for _ in range(_MOST_ATTEMPTS):
            receipt = self._look(left_out, runner)
            if not receipt:
                return None
            if result := self._read(receipt, selector, verdict.claim.kind, tests, runner == "old"):
                return result
            if in_the_way := set(self.mixed.test_files({test.file for test in receipt.failures} - own - left_out)):
                left_out |= in_the_way
            elif not receipt.tests and self.mixed.changed_runner_files and runner == "new files":
                runner = "old"
            elif not receipt.tests and receipt.exit:
                return self._never_started(receipt, tests)
            elif receipt.failures or self._is_partly_there(receipt, tests):
                return _unloaded(tests, "its test cannot run on the base")
            elif runner == "new files" and self.mixed.changed_manifests:
                runner = "new files and settings"  # which may be what lets the runner find the test
            else:
                return OnBase("green", f"{tests[0].id} is not even run")
        return OnBase("unknown", "other failures keep the runner from reaching its test")

    def _look(self, left_out: Collection[str], runner: Runner) -> Receipt | None:
        tree = self.mixed.base_with_new_tests(self.check, sorted(left_out), runner)
        files = [path for path in self.files if path not in left_out]
        job = self.scheduler.job(self.subject, self.check, tree, "on the base, with the new tests", files)
        why = "to see the claims' tests without the change"
        return base_runs.look(self.scheduler, self.subject, job, why, retry=self.retry)

    def _read(
        self, receipt: Receipt, selector: str, kind: str, tests: Sequence[Result], old_runner: bool
    ) -> OnBase | None:
        if base_runs.broke_down(self.scheduler, self.subject, receipt):
            return _absent(tests, f"the tests do not finish on the base, where {receipt.note}")
        if receipt.category == "rewrote":  # as a build does whose committed output is out of date there
            return _absent(tests, f"on the base {receipt.note}")
        if receipt.category == "setup" and {test.file for test in tests}.intersection(receipt.named_files):
            return _unloaded(tests, "its test file does not build on the base")
        if receipt.status == "error" or (receipt.status == "inconclusive" and not receipt.tests and not receipt.exit):
            return OnBase("unknown", receipt.note)
        ids, own = {test.id for test in tests}, {test.file for test in tests}
        there = [test for test in receipt.tests if test.id in ids]
        copied = set(self.mixed.test_files(own))
        from_same_text = (test for test in receipt.tests if test.file in copied or not test.file)
        there += _renamed_rows(selectors.matching(selector, from_same_text), tests, kind)
        if red := [test for test in there if test.outcome == "fail"]:
            if old_runner:
                return _absent(red, "the runner's new files do not load on the base")
            failed = tuple(test.id for test in red)
            return OnBase("red", f"{red[0].id} fails", failed, red=failed)
        if {test.id for test in there} == ids:
            return OnBase("green", f"{there[0].id} {'passes' if there[0].outcome == 'pass' else 'is skipped'}")
        if any(test.outcome == "unloaded" and (test.file in own or "" in own) for test in receipt.tests):
            return _unloaded(tests, "its test file does not load on the base")
        if (receipt.tests or not receipt.exit) and own - copied:
            return _unloaded(tests, "its test lives in a source file, which the base lacks")
        return None

    def _never_started(self, receipt: Receipt, tests: Sequence[Result]) -> OnBase | None:
        """That counts against the base only if the run blames a file of the change, and the command itself works."""
        unknown = OnBase("unknown", f"the run ended before any test started (`cl receipts show {receipt.id}`)")
        if self.subject.diff.keys().isdisjoint(receipt.named_files):
            return unknown
        if self.files:
            job = first_run.job_for(self.scheduler, self.subject, self.check, self.files)
            control = self.scheduler.look(job, "to see whether `run_tests` works with the change", retry=self.retry)
            if not control:
                return None
            if not {test.id for test in control.tests}.issuperset(test.id for test in tests):
                return OnBase("unknown", f"`run_tests` does not run its test (`cl receipts show {control.id}`)")
        return _unloaded(tests, "its test cannot run on the base")

    def _is_partly_there(self, receipt: Receipt, tests: Sequence[Result]) -> bool:
        """Cases that the code itself generates may be new, while the function is not."""
        functions = {_function_of(test) for test in tests if test.function != test.name}
        return any(_function_of(test) in functions for test in receipt.tests)


def _renamed_rows(on_base: Sequence[Result], tests: Sequence[Result], kind: str) -> Iterator[Result]:
    """A row that is named after the time, a random value or an address has another name in each run.

    Each such row of `tests` gets the outcome of one that only the base has, a failure first. Any row of its table may
    count against the claim, but only one whose name differs in figures alone may count for it.
    """

    def key(row: Result, fails: bool) -> object:
        return fails, re.sub(_FIGURE, "0", row.id) if fails == (kind == "new") else _table_of(row)

    shared = {test.id for test in on_base} & {test.id for test in tests}
    spare = defaultdict(list)
    for row in on_base:
        if row.id not in shared:
            spare[key(row, row.outcome == "fail")].append(row.outcome)
    for test in tests:
        if test.id not in shared and (outcomes := spare[key(test, True)] or spare[key(test, False)]):
            yield test._replace(outcome=outcomes.pop())


def _table_of(test: Result) -> object:
    """Where a runner puts the parameters into the title, only the file tells which tests belong together."""
    return test.file if test.function == test.name else _function_of(test)


def _function_of(test: Result) -> tuple[str, str, str]:
    return test.file, test.suite, test.function


def _absent(tests: Sequence[Result], note: str) -> OnBase:
    return OnBase("absent", note, tuple(test.id for test in tests))


def _unloaded(tests: Sequence[Result], note: str) -> OnBase:
    return _absent(tests, note)._replace(does_not_load=True)
