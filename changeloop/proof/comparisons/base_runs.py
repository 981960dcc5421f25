"""Runs of old code or old tests, which the very fault that a change fixes may keep from loading or finishing."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.job import Job
from changeloop.proof.receipts import Receipt
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject

# SIGILL, SIGABRT, SIGFPE and SIGSEGV come from the code itself. Other signals come from outside, and say nothing.
_CRASHES = {code for signal in (4, 6, 8, 11) for code in (-signal, 128 + signal)}


class Seen(NamedTuple):
    receipt: Receipt
    unloaded: list[str]
    files: Sequence[str] = ()  # if only these ran

    @property
    def tests(self) -> list[Result]:
        return [test for test in self.receipt.tests if test.outcome != "unloaded"]


def look(scheduler: Scheduler, subject: Subject, job: Job, why: str, *, retry: bool) -> Receipt | None:
    """A hang is an answer, so it is not waited for twice."""
    is_settled = any(broke_down(scheduler, subject, receipt) for receipt in scheduler.history(job)[-1:])
    return scheduler.look(job, why, retry=retry and not is_settled)


def broke_down(scheduler: Scheduler, subject: Subject, receipt: Receipt) -> bool:
    """It crashed, or it hung where the change's own run had time to spare."""
    if receipt.status != "error":
        return False
    if receipt.category != "timeout":
        return receipt.exit in _CRASHES
    own = scheduler.job(subject, receipt.check, subject.tree)
    return any(run.seconds < own.check.timeout / 2 for run in scheduler.history(own)[-1:])


def past_unloaded(mixed: MixedTrees, run_without: Callable[[Collection[str]], Receipt | None]) -> Seen | None:
    """One file that does not load can stop a whole run, which is then made again without it."""
    receipt = run_without(())
    if not receipt:
        return None
    seen = Seen(receipt, sorted({test.file or test.name for test in receipt.tests if test.outcome == "unloaded"}))
    if seen.unloaded and not seen.tests:
        receipt = run_without(mixed.test_files(seen.unloaded))
    return seen._replace(receipt=receipt) if receipt else None
