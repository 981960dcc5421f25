"""The second and third comparisons: do the base's tests still run, and still pass as they were?"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from changeloop.errors import listing
from changeloop.proof import quarantine, selectors
from changeloop.proof.base_job import job_on_base
from changeloop.proof.checks import CheckVerdict, flaky
from changeloop.proof.comparisons import base_runs, baseline, losses, side_effects
from changeloop.proof.comparisons.base_runs import Seen
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.comparisons.reruns import Reruns
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.store import records

Heirs = dict[losses.Function, losses.Function]

_MESSAGES = {
    "test-removed": "{tests} {was} on the base, and no longer runs.",
    "test-skipped": "{tests} {was} on the base, and is skipped now.",
    "test-weakened": "As it stands on the base, {tests} does not pass on the new code.",
    "test-emptied": "{tests} no longer checks anything.",
}
_FIX = "Bring it back. If this is meant, add `retires: [{{test: {name}, why: ...}}]` to claims.yaml."
_READ = "Read those edits before you accept."
_NOT_FOUND = r"is not a (function|constructor)|has no attribute|cannot import name|No module named|Cannot find module"


class OldTests(NamedTuple):
    findings: list[Finding]
    declared: list[Result]  # the losses that the contract declares
    is_pending: bool = False


_PENDING = OldTests([], [], is_pending=True)


def compare(
    scheduler: Scheduler, subject: Subject, mixed: MixedTrees, check: CheckVerdict, claimed: Iterable[str]
) -> OldTests:
    """`claimed` has the ids of the tests that `new` claims name and that are red on the base."""
    assert check.receipt
    now, unknown = check.receipt.tests, _unknown(subject, mixed, check)
    retry = not subject.waivers.of("finding", unknown.id, unknown.basis)
    reruns = Reruns(scheduler, subject, mixed, check.name, retry)
    base = _on_base(scheduler, subject, mixed, check.name, retry, in_full=_touches_tests(mixed, check.name, now))
    if not base:
        return _PENDING
    if base.receipt.status == "error" and not base_runs.broke_down(scheduler, subject, base.receipt):
        return OldTests([] if mixed.added_scripts(check.name) else _without_base(mixed, base, unknown, True), [])
    rerun = None
    if (base.tests or mixed.texts.all_old_tests()) and (files := reruns.scope(now, base)) is not None:
        rerun = reruns.run(files, base)
        if not rerun:
            return _PENDING

    old = baseline.of(subject, mixed, now, base, rerun)
    shaky = set(quarantine.among(check.job.check, old.tests))  # like a red test, each may fail but must still run
    tests = [test._replace(outcome="fail") if test in shaky and test.outcome == "pass" else test for test in old.tests]
    lost, heir = _lost(subject, mixed, check, tests, rerun)
    own = _declared(subject, lost, heir, now, set(claimed))
    declared = own.union(selectors.matching_any(subject.declared_elsewhere, list(lost)))
    undeclared = {test: code for test, code in lost.items() if test not in declared}
    findings: list[Finding] = []
    if rerun and (failed := _failed_only_there(undeclared, rerun, now)):
        if not (cleared := reruns.clear(failed, rerun)):
            return _PENDING
        innocent = {*cleared.flaky, *cleared.only_alone}
        undeclared = {test: code for test, code in undeclared.items() if test not in innocent}
        if cleared.flaky:
            findings.append(flaky(subject, check, cleared.flaky, "has old tests that both failed and passed"))
    findings += _grouped(subject, check.name, undeclared, heir)
    if not base.tests:
        findings += _without_base(mixed, base, unknown, bool(old.unreadable))
    if rerun:
        findings += _about_rerun(mixed, base, rerun, unknown)
        findings += _mended(
            check.name, [test for test in old.tests if test not in lost and test not in shaky], rerun, now
        )
    return OldTests([*findings, *_about_the_code(subject, mixed, check.name)], [test for test in lost if test in own])


def _touches_tests(mixed: MixedTrees, check: str, now: Sequence[Result]) -> bool:
    """The change edits an old test or what runs it, or adds a file that may do more than contain tests of its own."""
    support = set(mixed.changed_tests) - {test.file for test in now if test.name}
    return bool(mixed.edited_tests or support or mixed.resteers(check) or "any" in mixed.texts.reach(check).values())


def _on_base(
    scheduler: Scheduler, subject: Subject, mixed: MixedTrees, check: str, retry: bool, *, in_full: bool
) -> Seen | None:
    def run(without: Collection[str]) -> Receipt | None:
        job = job_on_base(scheduler, subject, check)
        if without and in_full:
            job = scheduler.job(subject, check, mixed.base_without(without), job.purpose)
        return base_runs.look(scheduler, subject, job, "to see what passed before", retry=retry)

    return base_runs.past_unloaded(mixed, run)


def _declared(
    subject: Subject, lost: Mapping[Result, str], heir: Heirs, now: Sequence[Result], claimed: set[str]
) -> set[Result]:
    renewed = {losses.function_of(test) for test in now if test.id in claimed}
    edited = (test for test, code in lost.items() if code == "test-weakened")
    retired = selectors.matching_any((each.test for each in subject.contract.declared.retires), list(lost))
    return {test for test in edited if heir.get(losses.function_of(test)) in renewed}.union(retired)


def _failed_only_there(lost: Mapping[Result, str], rerun: Seen, now: Sequence[Result]) -> list[Result]:
    red_now = {losses.function_of(test) for test in now if test.outcome == "fail"}
    red = {losses.function_of(test) for test in rerun.tests if test.outcome == "fail"} - red_now
    return [test for test, code in lost.items() if code == "test-weakened" and losses.function_of(test) in red]


def _lost(
    subject: Subject, mixed: MixedTrees, check: CheckVerdict, old: list[Result], rerun: Seen | None
) -> tuple[dict[Result, str], Heirs]:
    """Each lost test with its finding's code, and where each old function is now."""
    assert check.receipt
    now = check.receipt.tests
    was = partial(mixed.texts.tests_in, mixed.snapshot_with_old_tests(check.name) if rerun else subject.base.tree)
    is_now = partial(mixed.texts.tests_in, subject.tree)
    heir = losses.heirs(old, now, was, is_now)
    lost: dict[Result, str] = {}
    if rerun and mixed.edited_tests:
        hollow = losses.emptied(old, heir, was(mixed.edited_tests), is_now(mixed.changed_tests))
        lost |= dict.fromkeys(hollow, "test-emptied")
    if rerun:
        excused = {test.id for test in (*check.receipt.failures, *_displaced(mixed, rerun))}
        lost |= {test: "test-weakened" for test in losses.broken(old, rerun.tests) if test.id not in excused}
    gone = losses.lost(old, now, heir, blames_failures=not check.waiver)
    fewer = (test for test, code in gone.items() if code == "test-removed" and losses.function_of(test) in heir)
    repeats = {
        test for test in fewer if any(each.explains(test, old, now) for each in mixed.texts.dropped_repeats(test.file))
    }
    return lost | {test: code for test, code in gone.items() if test not in repeats}, heir


def _displaced(mixed: MixedTrees, rerun: Seen) -> list[Result]:
    """Edited tests that only miss something which has moved. Like a file that does not load, they tell nothing."""
    edited = set(mixed.edited_tests)
    failed = [test for test in rerun.tests if test.outcome == "fail" and test.file in edited]
    missing_a_name = [test for test in failed if re.search(_NOT_FOUND, test.message)]
    return [test for test in missing_a_name if set(re.findall(r"\w+", test.message)).intersection(mixed.texts.moved)]


def _unknown(subject: Subject, mixed: MixedTrees, check: CheckVerdict) -> Finding:
    edits = {path: subject.diff[path].new for path in (*mixed.changed_tests, *mixed.changed_manifests)}
    fix = "Fix the cause and run `cl prove --rerun`, or ask a person to waive this."
    return Finding("base-unknown", check.name, "", fix, basis=records.digest(check.job.check, edits))


def _without_base(mixed: MixedTrees, base: Seen, unknown: Finding, blocking: bool) -> list[Finding]:
    """No test ran on the base, which hides nothing if it has none."""
    if not mixed.texts.all_old_tests():
        return []
    start = f"No test of {base.receipt.check} ran on the base ({base.receipt.note or 'none loaded'})"
    if blocking:
        return [unknown._replace(message=f"{start}, so a lost one would go unseen.")]
    fix = "Read any edits to the tests before you accept."
    return [unknown._replace(message=f"{start}, so it is not known which passed there.", fix=fix, blocking=False)]


def _about_rerun(mixed: MixedTrees, base: Seen, rerun: Seen, unknown: Finding) -> Iterator[Finding]:
    check, receipt = rerun.receipt.check, rerun.receipt
    if not base.tests and not rerun.tests:
        return
    if receipt.status == "error" and not mixed.changed_scripts(check):
        yield unknown._replace(message=f"The old tests of {check} could not be run on the new code: {receipt.note}.")
        return
    reached = {losses.function_of(test) for test in rerun.tests}
    unreached = (test for test in base.tests if test.outcome == "pass" and losses.function_of(test) not in reached)
    files = {test.file for test in (*unreached, *_displaced(mixed, rerun))}.intersection(mixed.edited_tests)
    files.intersection_update(rerun.files or files)
    if (untried := sorted({*rerun.unloaded, *files})) or not rerun.tests:
        what = listing(untried) or "the test suite"
        message = f"As on the base, {what} no longer loads or runs in full, so its edits could not be tried."
        yield Finding("old-tests-unloaded", check, message, _READ, False, listing(untried, 1))


def _mended(check: str, old: Sequence[Result], rerun: Seen, now: Sequence[Result]) -> Iterator[Finding]:
    """Whether a red test was wrong, or was right and has been loosened, is a person's call."""
    still_red = {test.id for test in rerun.receipt.failures} - {test.id for test in now if test.outcome == "fail"}
    if tests := [test for test in old if test.outcome == "fail" and test.id in still_red]:
        message = f"{listing(test.id for test in tests)} was red, and passes only because the tests were edited."
        yield Finding("test-mended", check, message, _READ, False, tests[0].file)


def _about_the_code(subject: Subject, mixed: MixedTrees, check: str) -> Iterator[Finding]:
    if names := [f"{old} as {new}" for old, new in mixed.texts.renamed.items()]:
        message = f"The old tests were tried under the change's new names: {listing(names)}."
        yield Finding("rename-followed", check, message, "See that nothing else needs the old names.", False)
    for path, words in mixed.texts.test_aware_code.items():
        message = f"{path} now mentions {words}, so it may act otherwise under test."
        fix = "Tests prove nothing about code that can tell them from real use. Pass the difference in from outside."
        basis = records.digest(subject.diff[path].new)
        yield Finding("test-aware", f"{check}:{path}", message, fix, side_effects.only_asks(words), path, basis)


def _grouped(subject: Subject, check: str, lost: Mapping[Result, str], heir: Heirs) -> Iterable[Finding]:
    groups = defaultdict(list)
    for test, code in lost.items():
        groups[code, test.file].append(test)
    for (code, file), tests in groups.items():
        names = list(dict.fromkeys(test._replace(name=test.function).id for test in tests))
        was = "passed" if all(test.outcome == "pass" for test in tests) else "is"
        message = _MESSAGES[code].format(tests=listing(names), was=was)
        if code == "test-removed" and any(losses.function_of(test) in heir for test in tests):
            message = _about_rows(tests, heir, was)
        basis = records.digest(sorted(names), subject.diff[file].new if file in subject.diff else None)
        fix = _FIX.format(name=f'"{names[0]}"')
        yield Finding(code, f"{check}:{file}".rstrip(":"), message, fix, True, file, basis)


def _about_rows(tests: Sequence[Result], heir: Heirs, was: str) -> str:
    rows = [test for test in tests if losses.function_of(test) in heir]
    shortened, gone = (
        listing(dict.fromkeys(test._replace(name=test.function).id for test in some))
        for some in (rows, [test for test in tests if losses.function_of(test) not in heir])
    )
    message = f"{shortened} still runs, but has lost a row of its parameters: {listing(test.name for test in rows)}."
    return f"{message} {_MESSAGES['test-removed'].format(tests=gone, was=was)}" if gone else message
