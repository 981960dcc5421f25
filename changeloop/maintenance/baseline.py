"""The first run of the target's checks, whose receipts serve the first change as those of its base."""

from typing import NamedTuple

from changeloop.change import describe, multirepo
from changeloop.change.answers import CheckResult
from changeloop.contract.config import config_of_target
from changeloop.proof import checks, selectors
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import subject_of_tree
from changeloop.store.project import Project


class Baseline(NamedTuple):
    checks: list[CheckResult]
    red: dict[str, list[str]]  # for each check that fails for its tests, what `known_failures` would have to be


def record(project: Project, target: str) -> Baseline:
    scheduler, tip = Scheduler(project), multirepo.tip_of(project, target)
    config = config_of_target(project, target, tip.tree)
    tree = multirepo.with_linked_targets(project, config, tip.tree)
    subject = subject_of_tree(project, config, tip._replace(tree=tree), tree)
    verdicts = scheduler.settle(lambda: checks.judge_checks(scheduler, subject))
    results = [describe.check_result(scheduler, verdict, str(project.home)) for verdict in verdicts.values()]
    # This is the base, so that it fails there too says nothing.
    results = [_as_base(result) for result in results]
    return Baseline(results, {name: tests for name, verdict in verdicts.items() if (tests := _to_excuse(verdict))})


def _as_base(result: CheckResult) -> CheckResult:
    failures = result.failures and [failure._replace(also_on_base=False) for failure in result.failures]
    return result._replace(also_on_base=None, failures=failures)


def _to_excuse(verdict: CheckVerdict) -> list[str]:
    """A file that does not load cannot be excused."""
    if not verdict.receipt or verdict.status != "fail":
        return []
    known = verdict.job.check.known_failures
    red = [test for test in verdict.receipt.failures if test.outcome == "fail"]
    excused = set(selectors.matching_any(known, red))
    new = [test.id for test in red if test not in excused]
    return [*known, *new] if new else []
