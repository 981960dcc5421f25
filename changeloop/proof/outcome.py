"""The status of one run, from its exit code, its report and what it did to the tree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof import reports, selectors
from changeloop.proof.receipts import Status
from changeloop.proof.reports import Remark, Report
from changeloop.proof.results import Result

if TYPE_CHECKING:
    from changeloop.contract.schema import Check


class Outcome(NamedTuple):
    status: Status
    note: str = ""
    exit: int | None = None
    tests: Sequence[Result] = ()
    remarks: Sequence[Remark] = ()


def judge(check: "Check", code: int | None, left: reports.Run, rewritten: Sequence[str]) -> Outcome:
    if rewritten:
        return Outcome("inconclusive", f"it rewrote {listing(rewritten)}, so it did not judge the tree as it is", code)
    if not check.report:
        return Outcome("fail" if code else "pass", exit=code)
    try:
        report = reports.read(check.report, left)
    except reports.Unreadable as error:
        # A runner that dies before it writes anything has failed. An unreadable report decides nothing.
        return Outcome("fail" if code and not left.reports else "inconclusive", error.cause, code)
    return Outcome(*_status(check, code, report), code, report.tests, report.remarks)


def _status(check: "Check", code: int | None, report: Report) -> tuple[Status, str]:
    failures = [test for test in report.tests if test.outcome in ("fail", "unloaded")]
    known = selectors.matching_any(check.known_failures, failures)
    if len(set(failures)) > len(known) or any(remark.level == "error" for remark in report.remarks):
        return "fail", ""
    if kinds.reports_tests(check) and not any(test.outcome == "pass" for test in report.tests):
        return "inconclusive", "no test ran" if not known else "no test passed"
    if code and not known:
        return "fail", f"it exited with {code}, though its report shows no failure"
    return "pass", ""
