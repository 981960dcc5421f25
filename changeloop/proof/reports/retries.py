"""Tells a test that a JUnit report lists once for each attempt from tests that only share a name."""

import re
from collections.abc import Iterable

from changeloop.proof.reports import tidy
from changeloop.proof.reports.junit_xml import Case
from changeloop.proof.reports.sources import Sources
from changeloop.proof.results import Result

_JVM = (".java", ".kt", ".scala", ".groovy")
_CLASS = re.compile(r"(?:\w+\.)+[A-Z][\w$]*")
_DEF = re.compile(r"\bdef (\w+)")
_PLAIN_METHOD = re.compile(r"\b(?:void|fun|def) +(\w+) *\(\)")


def merged(entries: Iterable[tuple[Case, Result]], sources: Sources) -> list[Result]:
    tests: list[Result] = []
    latest: dict[object, int] = {}
    for case, test in entries:
        identity = (case.report, case.suites, case.classname, case.name, test.file)
        if identity in latest and (both := _as_one(tests[latest[identity]], test, case, sources)):
            tests[latest[identity]] = both._replace(retried=both.outcome == "pass")
        else:
            latest[identity] = len(tests)
            tests.append(test)
    return tests


def _as_one(earlier: Result, test: Result, case: Case, sources: Sources) -> Result | None:
    if case.runner == "pytest" or (test.file.endswith(".py") and test.function in sources.found(_DEF, test.file)):
        # Python's ids are unique, so this is a failed teardown or a rerun. A failed attempt is listed as a pass.
        return tidy.worse(earlier, test)
    if earlier.outcome == "fail" and test.outcome != "skip" and _runs_once(case, test, sources):
        return test
    return None


def _runs_once(case: Case, test: Result, sources: Sources) -> bool:
    """A JVM method without parameters. A title or a parameter case may have a namesake, whose failure must stand."""
    if test.file.endswith(_JVM) and case.name in sources.found(_PLAIN_METHOD, test.file):
        return True
    return bool(_CLASS.fullmatch(case.classname) and re.fullmatch(r"\w+\(\)", case.name))
