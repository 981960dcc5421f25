"""The status of one run, from its exit code, its report and what it did to the tree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.contract.schema import Check
from changeloop.errors import listing
from changeloop.proof import quarantine, reports, selectors
from changeloop.proof.receipts import Category, Status
from changeloop.proof.reports import Remark, Report
from changeloop.proof.results import Result
from changeloop.store.records import Json

_GRAVEST_FIRST = ("error", "warning", "note")


class Outcome(NamedTuple):
    status: Status
    note: str = ""
    exit: int | None = None
    tests: Sequence[Result] = ()
    remarks: Sequence[Remark] = ()
    artifacts: Mapping[str, bytes] = {}
    category: Category = ""
    durations: Mapping[str, float] = {}  # of each file's tests, where the report tells


class RunResult(NamedTuple):
    """What one run showed, redacted and fit to keep."""

    outcome: Outcome
    log: bytes = b""
    command: str = ""
    seconds: float = 0
    named_files: Sequence[str] = ()  # by the output of a run that reported no test
    setup_read_everything: bool = False
    worker: Json | None = None


class CannotRun(Exception):
    """Ends a run as an `error`."""

    def __init__(self, cause: str, category: Category = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.category = category


def judge(check: Check, code: int | None, left: reports.Run, rewritten: Sequence[str]) -> Outcome:
    if rewritten:
        return of_rewriting(rewritten, code)
    if not check.report:
        return Outcome("fail" if code else "pass", exit=code)
    try:
        report = reports.read(check.report, left)
    except reports.Unreadable as error:
        # A runner that dies before it writes anything has failed. An unreadable report decides nothing.
        return Outcome("fail" if code and not left.reports else "inconclusive", error.cause, code)
    remarks = sorted(report.remarks, key=lambda remark: remark.level != "error")
    if check.fail_on or check.new_only:
        return Outcome(*of_scan(check, code, remarks, explained=bool(remarks)), code, remarks=remarks)
    return _of_tests(check, code, report)._replace(
        exit=code, tests=report.tests, remarks=remarks, durations=report.durations
    )


def of_rewriting(paths: Sequence[str], code: int | None) -> Outcome:
    note = f"it rewrote {listing(paths)}, so it did not judge the tree as it is"
    return Outcome("inconclusive", note, code, category="rewrote")


def of_scan(check: Check, code: int | None, remarks: Sequence[Remark], *, explained: bool) -> tuple[Status, str]:
    """Scanners exit with 1 for any finding, even one that does not count. Other codes are their own failures."""
    floor = _GRAVEST_FIRST.index(check.fail_on or "error")
    if any(_GRAVEST_FIRST.index(remark.level) <= floor for remark in remarks):
        return "fail", ""
    if code and not (code == 1 and explained):
        return "fail", f"it exited with {code}, though its report shows no failure"
    return "pass", ""


def _of_tests(check: Check, code: int | None, report: Report) -> Outcome:
    """With known failures it is a pass whatever the exit code, which `known_failures.objection` then looks at."""
    failures = [test for test in report.tests if test.outcome in ("fail", "unloaded")]
    known = {*selectors.matching_any(check.known_failures, failures), *quarantine.among(check, failures)}
    if not known.issuperset(failures) or any(remark.level == "error" for remark in report.remarks):
        return Outcome("fail")
    if kinds.reports_tests(check) and not any(test.outcome == "pass" for test in report.tests):
        if known:
            return Outcome("inconclusive", "no test passed")
        return Outcome("inconclusive", "no test ran", category="no-tests")
    if code and not known:
        return Outcome("fail", f"it exited with {code}, though its report shows no failure")
    return Outcome("pass")
