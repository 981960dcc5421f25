"""`cl tests`: the ids that a claim can name, as the checks themselves report them."""

from typing import NamedTuple

from changeloop.change import multirepo, proving, registry
from changeloop.change.branches import current_target
from changeloop.change.evaluation import evaluate
from changeloop.contract import kinds
from changeloop.contract.config import config_of_target
from changeloop.errors import Invalid, Refusal, did_you_mean
from changeloop.proof import selectors
from changeloop.proof.receipts import Receipt
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject, subject_of_tree
from changeloop.store.project import Project


class KnownTest(NamedTuple):
    id: str
    check: str
    outcome: str


class KnownTests(NamedTuple):
    tests: list[KnownTest]


def known_tests(project: Project, change_id: str | None, check: str | None, selector: str | None) -> KnownTests:
    """A check runs only if it has not yet on these files. Outside a sandbox, the tests are the target's."""
    subject = _subject(project, change_id)
    reporting = [name for name, each in subject.config.checks.items() if kinds.reports_tests(each)]
    if not reporting:
        fix = f"Give the test check a `report` in {kinds.CONFIG_FILE}."
        raise Refusal("no-report", "No check reports its tests.", fix)
    if check and check not in reporting:
        raise Invalid("unknown-check", f"No check `{check}` reports tests.", did_you_mean(check, reporting))
    quick = [name for name in reporting if subject.config.checks[name].when == "prove"]
    scheduler = Scheduler(project)
    jobs = [scheduler.job(subject, name, subject.tree) for name in ([check] if check else quick or reporting)]
    receipts = scheduler.settle(lambda: [scheduler.look(job, "to list its tests", retry=True) for job in jobs])
    return KnownTests([row for receipt in receipts if receipt for row in _rows(project, receipt, selector)])


def _subject(project: Project, change_id: str | None) -> Subject:
    if change_id or registry.here(project):
        return evaluate(Scheduler(project), proving.workable(project, change_id)).subject
    target, tip = current_target(project, None)
    config = config_of_target(project, target, tip.tree)
    tip = tip._replace(tree=multirepo.with_linked_targets(project, config, tip.tree))
    return subject_of_tree(project, config, tip, tip.tree)


def _rows(project: Project, receipt: Receipt, selector: str | None) -> list[KnownTest]:
    tests = [test for test in receipt.tests if test.outcome != "unloaded"]
    if not tests or len(tests) < len(receipt.tests):
        project.progress.tell(f"{receipt.check} could not report all its tests: see `cl receipts show {receipt.id}`.")
    chosen = selectors.matching(selector, tests) if selector else tests
    if selector and not chosen and (near := selectors.near(selector, tests)):
        project.progress.tell(f"`{selector}` matches no test of {receipt.check}. Did you mean {' or '.join(near)}?")
    return [KnownTest(test.id, receipt.check, test.outcome) for test in chosen]
