"""The tests that a change adds, and that no check runs."""

from collections.abc import Iterator, Sequence

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.findings import Finding
from changeloop.proof.subject import Subject


def findings_of(subject: Subject, mixed: MixedTrees, checks: Sequence[CheckVerdict]) -> Iterator[Finding]:
    runners = [check for check in checks if kinds.runs_tests(check.job.check)]
    receipts = [check.receipt for check in runners if check.status == "pass" and check.receipt]
    if not mixed.changed_tests or not receipts:
        return
    was, now = (mixed.texts.tests_in(tree, mixed.changed_tests) for tree in (subject.base.tree, subject.tree))
    old = {name for _, name in was}
    added = [(file, name) for file, name in now if name not in old]
    if not added:
        return
    results = [test for receipt in receipts for test in receipt.tests]
    ran = {test.function for test in results if test.outcome != "skip"}
    skipped = {test.function for test in results if test.outcome == "skip"}
    every_run_is_known = len(receipts) == len(runners) and all(receipt.tests for receipt in receipts)
    unrun = [(file, name) for file, name in added if name not in ran]
    spelled = "\n".join(test.id for test in results) if unrun else ""  # a runner may add to a title
    idle = [(file, name) for file, name in unrun if name in skipped or (every_run_is_known and name not in spelled)]
    if idle:
        names = listing(f"{file}::{name}" for file, name in idle)
        message = f"The added {names} is skipped or not collected, so it shows nothing."
        yield Finding("test-never-runs", "", message, "Make it run, or see that it runs elsewhere.", False, idle[0][0])
