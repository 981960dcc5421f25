"""The second and third comparisons: do the base's tests still run, and still hold as they were?"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from changeloop.errors import listing
from changeloop.proof import selectors
from changeloop.proof.bench import Bench
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.comparisons import base_runs, baseline, losses, meddling
from changeloop.proof.comparisons.base_runs import Seen
from changeloop.proof.comparisons.swaps import Swaps
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.subject import Subject
from changeloop.store import records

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


def compare(bench: Bench, subject: Subject, swaps: Swaps, check: CheckVerdict, claimed: Iterable[str]) -> OldTests:
    """`claimed` has the ids of the tests that `new` claims name and that are red on the base."""
    assert check.receipt
    now, unknown = check.receipt.tests, _unknown(subject, swaps, check)
    retry = not subject.waivers.of("finding", unknown.id, unknown.basis)
    may_weaken = _may_weaken(swaps, check.name, now)
    base = _on_base(bench, subject, swaps, check.name, retry, in_full=may_weaken)
    if not base:
        return OldTests([], [], is_pending=True)
    if base.receipt.status == "error" and not base_runs.broke_down(bench, subject, base.receipt):
        return OldTests([] if swaps.added_scripts(check.name) else _without_base(swaps, base, unknown, True), [])
    rerun = None
    if may_weaken and (base.tests or swaps.texts.all_old_tests()):
        rerun = _on_new_code(bench, subject, swaps, check.name, retry)
        if not rerun:
            return OldTests([], [], is_pending=True)

    old = baseline.of(subject, swaps, now, base, rerun)
    lost, heir = _lost(subject, swaps, check, old.tests, rerun)
    red = set(claimed)
    renewed = {losses.function_of(test) for test in now if test.id in red}
    edited = (test for test, code in lost.items() if code == "test-weakened")
    own = {test for test in edited if heir.get(losses.function_of(test)) in renewed}
    own.update(selectors.matching_any((each.test for each in subject.contract.declared.retires), list(lost)))
    declared = own.union(selectors.matching_any(subject.declared_elsewhere, list(lost)))
    findings = list(_grouped(subject, check.name, {test: lost[test] for test in lost if test not in declared}))
    if not base.tests:
        findings += _without_base(swaps, base, unknown, bool(old.unreadable))
    if rerun:
        findings += _about_rerun(swaps, base, rerun, unknown)
        findings += _mended(check.name, [test for test in old.tests if test not in lost], rerun, now)
    return OldTests([*findings, *_about_the_code(subject, swaps, check.name)], [test for test in lost if test in own])


def _may_weaken(swaps: Swaps, check: str, now: Sequence[Result]) -> bool:
    """The change touches an old test or what runs it, or adds a file that may do more than hold tests of its own."""
    support = set(swaps.changed_tests) - {test.file for test in now if test.name}
    return bool(swaps.edited_tests or support or swaps.resteers(check) or swaps.texts.has_meddling_test(check))


def _on_base(bench: Bench, subject: Subject, swaps: Swaps, check: str, retry: bool, *, in_full: bool) -> Seen | None:
    def run(without: Collection[str]) -> Receipt | None:
        job = bench.job(subject, check, swaps.base_without(without if in_full else ()), "on the base")
        return base_runs.look(bench, subject, job, "to see what passed before", retry=retry)

    return base_runs.past_unloaded(swaps, run)


def _on_new_code(bench: Bench, subject: Subject, swaps: Swaps, check: str, retry: bool) -> Seen | None:
    def run(without: Collection[str]) -> Receipt | None:
        job = bench.job(subject, check, swaps.snapshot_with_old_tests(check, without), "with the old tests")
        return base_runs.look(bench, subject, job, "to see whether the old tests hold on the new code", retry=retry)

    return base_runs.past_unloaded(swaps, run)


def _lost(
    subject: Subject, swaps: Swaps, check: CheckVerdict, old: list[Result], rerun: Seen | None
) -> tuple[dict[Result, str], dict[losses.Function, losses.Function]]:
    """Each lost test with its finding's code, and where each old function is now."""
    assert check.receipt
    now = check.receipt.tests
    was = partial(swaps.texts.tests_in, swaps.snapshot_with_old_tests(check.name) if rerun else subject.base.tree)
    is_now = partial(swaps.texts.tests_in, subject.tree)
    heir = losses.heirs(old, now, was, is_now)
    lost: dict[Result, str] = {}
    if rerun and swaps.edited_tests:
        hollow = losses.emptied(old, heir, was(swaps.edited_tests), is_now(swaps.changed_tests))
        lost |= dict.fromkeys(hollow, "test-emptied")
    if rerun:
        excused = {test.id for test in (*check.receipt.failures, *_displaced(swaps, rerun))}
        lost |= {test: "test-weakened" for test in losses.broken(old, rerun.tests) if test.id not in excused}
    return lost | losses.lost(old, now, heir, blames_failures=not check.waiver), heir


def _displaced(swaps: Swaps, rerun: Seen) -> list[Result]:
    """Edited tests that only miss something which has moved. Like a file that does not load, they tell nothing."""
    return [
        test
        for test in rerun.tests
        if test.outcome == "fail"
        and test.file in swaps.edited_tests
        and re.search(_NOT_FOUND, test.message)
        and set(re.findall(r"\w+", test.message)).intersection(swaps.texts.moved)
    ]


def _unknown(subject: Subject, swaps: Swaps, check: CheckVerdict) -> Finding:
    edits = {path: subject.diff[path].new for path in (*swaps.changed_tests, *swaps.changed_manifests)}
    fix = "Mend the cause and run `cl prove --rerun`, or ask a person to waive this."
    return Finding("base-unknown", check.name, "", fix, basis=records.digest(check.job.check, edits))


def _without_base(swaps: Swaps, base: Seen, unknown: Finding, blocking: bool) -> list[Finding]:
    """No test ran on the base, which hides nothing if it has none."""
    receipt = base.receipt
    message = f"No test of {receipt.check} ran on the base ({receipt.note or 'none loaded'})"
    message += ", so a lost one would go unseen." if blocking else ", so it is not known which passed there."
    fix = unknown.fix if blocking else "Read any edits to the tests before you accept."
    return [unknown._replace(message=message, fix=fix, blocking=blocking)] if swaps.texts.all_old_tests() else []


def _about_rerun(swaps: Swaps, base: Seen, rerun: Seen, unknown: Finding) -> Iterator[Finding]:
    check, receipt = rerun.receipt.check, rerun.receipt
    if not base.tests and not rerun.tests:
        return
    if receipt.status == "error" and not swaps.changed_scripts(check):
        yield unknown._replace(message=f"The old tests of {check} could not be run on the new code: {receipt.note}.")
        return
    reached = {losses.function_of(test) for test in rerun.tests}
    unreached = (test for test in base.tests if test.outcome == "pass" and losses.function_of(test) not in reached)
    files = {test.file for test in (*unreached, *_displaced(swaps, rerun))}.intersection(swaps.edited_tests)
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


def _about_the_code(subject: Subject, swaps: Swaps, check: str) -> Iterator[Finding]:
    if names := [f"{old} as {new}" for old, new in swaps.texts.renamed.items()]:
        message = f"The old tests were tried under the change's new names: {listing(names)}."
        yield Finding("rename-followed", check, message, "See that nothing else needs the old names.", False)
    for path, words in swaps.texts.test_aware_code.items():
        message = f"{path} now mentions {words}, so it may act otherwise under test."
        fix = "Tests prove nothing about code that can tell them from real use. Pass the difference in from outside."
        basis = records.digest(subject.diff[path].new)
        yield Finding("test-aware", f"{check}:{path}", message, fix, meddling.only_asks(words), path, basis)


def _grouped(subject: Subject, check: str, lost: Mapping[Result, str]) -> Iterable[Finding]:
    groups = defaultdict(list)
    for test, code in lost.items():
        groups[code, test.file].append(test)
    for (code, file), tests in groups.items():
        names = list(dict.fromkeys(test._replace(name=test.function).id for test in tests))
        was = "passed" if all(test.outcome == "pass" for test in tests) else "is"
        message = _MESSAGES[code].format(tests=listing(names), was=was)
        basis = records.digest(sorted(names), subject.diff[file].new if file in subject.diff else None)
        yield Finding(
            code, f"{check}:{file}".rstrip(":"), message, _FIX.format(name=f'"{names[0]}"'), True, file, basis
        )
