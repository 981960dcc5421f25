"""The second and third comparisons: do the tests that passed on the base still run, and still hold as they were?"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from changeloop.contract import patterns
from changeloop.errors import listing
from changeloop.proof import selectors
from changeloop.proof.bench import Bench
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.subject import Subject
from changeloop.proof.swaps import Swaps
from changeloop.store import records

_MESSAGES = {
    "test-removed": "{tests} passed on the base, and no longer runs.",
    "test-skipped": "{tests} passed on the base, and is skipped now.",
    "test-weakened": "As it stands on the base, {tests} does not pass on the new code.",
}
_FIX = "Bring it back. If this is meant, add `retires: [{{test: {name}, why: ...}}]` to claims.yaml."

_Function = tuple[str, str, str]


class OldTests(NamedTuple):
    findings: list[Finding]
    declared: list[Result]  # the losses that the contract declares
    is_pending: bool = False


def compare(bench: Bench, subject: Subject, swaps: Swaps, check: CheckVerdict, claimed: Iterable[str]) -> OldTests:
    """`claimed` has the ids of the tests that `new` claims name and that are red on the base."""
    assert check.receipt
    unknown = _unknown(subject, swaps, check)
    retry = not subject.waivers.of("finding", unknown.id, unknown.basis)
    job = bench.job(subject, check.name, subject.base.tree, "on the base")
    base = bench.look(job, "to see what passed before", retry=retry)
    if not base:
        return OldTests([], [], is_pending=True)
    if not any(test.outcome != "unloaded" for test in base.tests):
        return OldTests(_without_base(bench, subject, swaps, base, unknown), [])

    now = check.receipt.tests
    losses = _losses(base.tests, now, blames_failures=not check.waiver)
    findings: list[Finding] = []
    if _may_weaken(swaps, now):
        rerun = _old_tests_on_new_code(bench, subject, swaps, check.name, retry)
        if not rerun:
            return OldTests([], [], is_pending=True)
        receipt, unloaded = rerun
        failing_anyway = {test.id for test in check.receipt.failures}
        weakened = [test for test in _broken(base.tests, receipt.tests) if test.id not in failing_anyway]
        losses = dict.fromkeys(weakened, "test-weakened") | losses
        findings += _about_rerun(check.name, receipt, unloaded, unknown)

    retired = [retirement.test for retirement in subject.contract.declared.retires]
    edited = [test for test, code in losses.items() if code == "test-weakened"]
    functions = {test.function for test in selectors.matching_any(claimed, now)}
    own = {*selectors.matching_any(retired, list(losses)), *(test for test in edited if test.function in functions)}
    declared = own.union(selectors.matching_any(subject.declared_elsewhere, list(losses)))
    undeclared = {test: code for test, code in losses.items() if test not in declared}
    return OldTests([*_grouped(subject, check.name, undeclared), *findings], [test for test in losses if test in own])


def _losses(base: Sequence[Result], now: Sequence[Result], *, blames_failures: bool) -> dict[Result, str]:
    before, after = _by_function(base), _by_function(now)
    arrivals = defaultdict(list)
    for function in sorted(after.keys() - before.keys()):
        arrivals[function[2]].append(function)
    losses: dict[Result, str] = {}
    for function, cases in before.items():
        found = after.get(function)
        if not found and (moved := arrivals[function[2]]):
            moved.sort(key=lambda place: (place[1] != function[1], place[0] != function[0]))
            found = after[moved.pop(0)]
        was, is_now = Counter(test.outcome for test in cases), Counter(test.outcome for test in found or ())
        if is_now["pass"] + (0 if blames_failures else is_now["fail"]) < was["pass"]:
            code = "test-skipped" if is_now["skip"] > was["skip"] else "test-removed"
            code = "test-weakened" if blames_failures and is_now["fail"] > was["fail"] else code
            staying = {test.name for test in found or () if test.outcome == "pass"}
            passed = [test for test in cases if test.outcome == "pass"]
            losses |= dict.fromkeys([test for test in passed if test.name not in staying] or passed, code)
    return losses


def _by_function(tests: Iterable[Result]) -> dict[_Function, list[Result]]:
    """Parameters are often positional, so cases compare by their function and their number."""
    functions = defaultdict(list)
    for test in tests:
        if test.outcome != "unloaded":
            functions[test.file, test.suite, test.function].append(test)
    return dict(functions)


def _may_weaken(swaps: Swaps, now: Sequence[Result]) -> bool:
    """An old test file was edited, or a support file was added: one that holds no test of its own."""
    return bool(swaps.edited_tests or set(swaps.changed_tests) - {test.file for test in now})


def _old_tests_on_new_code(
    bench: Bench, subject: Subject, swaps: Swaps, check: str, retry: bool
) -> tuple[Receipt, list[str]] | None:
    """The run, and the files that did not load. One such file can stop a whole run, so they are then left out."""

    def look(without: list[str]) -> Receipt | None:
        job = bench.job(subject, check, swaps.snapshot_with_old_tests(without), "with the old tests")
        return bench.look(job, "to see whether the old tests hold on the new code", retry=retry)

    receipt = look([])
    unloaded = (
        sorted({test.file or test.name for test in receipt.tests if test.outcome == "unloaded"}) if receipt else []
    )
    if receipt and unloaded and all(test.outcome == "unloaded" for test in receipt.tests):
        receipt = look(swaps.test_files(unloaded))
    return (receipt, unloaded) if receipt else None


def _broken(base: Sequence[Result], rerun: Sequence[Result]) -> list[Result]:
    before = _by_function(base)
    known = {test.id for test in base}
    broken = []
    for test in rerun:
        if test.outcome in ("fail", "skip"):
            cases = [case for case in before.get((test.file, test.suite, test.function), ()) if case.outcome == "pass"]
            broken += [
                case for case in cases if case.id == test.id or (test.id not in known and test.outcome == "fail")
            ]
    return broken


def _about_rerun(check: str, receipt: Receipt, unloaded: list[str], unknown: Finding) -> list[Finding]:
    if receipt.status == "error":
        return [unknown._replace(message=f"The old tests of {check} could not be run on the new code: {receipt.note}.")]
    if not unloaded and receipt.tests:
        return []
    message = (
        f"As on the base, {listing(unloaded) or 'the test suite'} no longer loads, so its edits could not be tried."
    )
    return [
        Finding(
            "old-tests-unloaded", check, message, "Read those edits before you accept.", False, listing(unloaded, 1)
        )
    ]


def _unknown(subject: Subject, swaps: Swaps, check: CheckVerdict) -> Finding:
    edits = {path: subject.diff[path].new for path in (*swaps.changed_tests, *swaps.changed_manifests)}
    fix = "Mend the cause and run `cl prove --rerun`, or ask a person to waive this."
    return Finding("base-unknown", check.name, "", fix, basis=records.digest(check.job.check, edits))


def _without_base(bench: Bench, subject: Subject, swaps: Swaps, base: Receipt, unknown: Finding) -> list[Finding]:
    """No test ran on the base. That hides nothing if it has none, or if they are broken there and left as they are."""
    tree = subject.base.tree
    has_tests = bench.project.remember(
        ("has tests", tree, subject.config.tests),
        lambda: bool(swaps.test_files(patterns.files_of(bench.project, tree))),
    )
    message = f"No test of {base.check} ran on the base ({base.note or 'none loaded'}), so a lost one would go unseen."
    blocking = base.status == "error" or bool(swaps.edited_tests or swaps.changed_runner_files)
    return [unknown._replace(message=message, blocking=blocking)] if has_tests else []


def _grouped(subject: Subject, check: str, losses: dict[Result, str]) -> Iterable[Finding]:
    groups = defaultdict(list)
    for test, code in losses.items():
        groups[code, test.file].append(test)
    for (code, file), tests in groups.items():
        names = list(dict.fromkeys(test._replace(name=test.function).id for test in tests))
        message = _MESSAGES[code].format(tests=listing(names))
        basis = records.digest(sorted(names), subject.diff[file].new if file in subject.diff else None)
        yield Finding(
            code, f"{check}:{file}".rstrip(":"), message, _FIX.format(name=f'"{names[0]}"'), True, file, basis
        )
