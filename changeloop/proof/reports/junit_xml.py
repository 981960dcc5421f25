# mypy: allow-untyped-calls
"""Parses JUnit XML into flat cases, in the runner's own words."""

import json
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from junitparser import Attr, Skipped, TestCase, TestSuite

from changeloop.proof.reports import Unreadable
from changeloop.proof.reports.text import expecting, without_colour
from changeloop.proof.results import Outcome

Runner = Literal["node", "pytest", "other"]

# XML forbids control characters, yet runners copy them from test output.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?i:1[0-9a-f]|[0-8bcef]);")
_UNICODE_DECLARATION = re.compile(r"""\A<\?xml[^>]*encoding=["'](?i:utf)[^>]*>""")
_NODE_FAILURES = re.compile(rb"<!-- fail (\d+) -->\s*<!-- cancelled (\d+) -->")
# CTest and GoogleTest, among others, may give the outcome only in the attribute `status` or `result`.
_NOT_RUN = {"disabled", "notrun", "skip", "skipped", "suppressed", "ignored", "untested", "filtered", "pending"}
_FAILED = {"fail", "failed", "failure", "error", "timeout", "interrupted", "cancelled"}
_FAILED_ATTEMPTS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
_DISABLED = re.compile(r"(?<![^/.])DISABLED_")


class Case(NamedTuple):
    report: int  # the place of its file among the run's reports
    runner: Runner
    suites: tuple[str, ...]
    classname: str
    name: str
    file: str
    outcome: Outcome
    message: str
    trace: str
    retried: bool
    seconds: float


class _Suite(TestSuite):
    failures = Attr()  # the inherited ones recount and overwrite what the runner wrote
    errors = Attr()


def parse(report: int, label: str, content: bytes) -> list[Case]:
    with expecting(label, "JUnit XML"):
        content = _cleaned(content)
        root = fromstring(content)
        if root.tag not in ("testsuites", "testsuite"):
            raise Unreadable(f"{label} is not JUnit XML: it starts with <{root.tag}>")
        node = _NODE_FAILURES.search(content[-500:])
        elements = _elements(root, ())
        cases = [_case(case, report, _runner(root, suites, from_node=bool(node)), suites) for case, suites in elements]
        suites = map(_Suite.fromelem, [root, *root.iter("testsuite")])
        counts = node.groups() if node else [count for suite in suites for count in (suite.failures, suite.errors)]
        counted_failures = any(int(count or 0) for count in counts)
    # An untitled test has an empty name. The test that pytest was stopped in has none.
    nameless = (case for case in root.iter("testcase") if "name" not in case.attrib)
    if any(_verdict(case)[0] == "pass" for case in nameless):
        raise Unreadable(f"{label} contains a test without a name, as when a run is interrupted")
    if counted_failures and not any(case.outcome == "fail" or case.retried for case in cases):
        raise Unreadable(f"{label} counts failures but names no test that failed")
    return cases


def _cleaned(content: bytes) -> bytes:
    """Unicode comes out as UTF-8, whatever it declares. Other encodings pass through, for the parser to read."""
    text = content.decode(json.detect_encoding(content), "surrogateescape")
    text = _FORBIDDEN.sub("", without_colour(text.replace("&#x1B;", "\x1b"))).lstrip()
    return _UNICODE_DECLARATION.sub("", text).encode(errors="surrogateescape")


def _runner(root: Element, suites: tuple[str, ...], *, from_node: bool) -> Runner:
    if from_node:
        return "node"
    if root.get("name") in ("pytest", "pytest tests") or suites == ("pytest",):
        return "pytest"
    return "other"


def _elements(suite: Element, parents: tuple[str, ...]) -> Iterator[tuple[Element, tuple[str, ...]]]:
    for case in suite.iterfind("testcase"):
        yield case, parents
    for child in suite.iterfind("testsuite"):
        yield from _elements(child, (*parents, child.get("name", "")))


def _case(element: Element, report: int, runner: Runner, suites: tuple[str, ...]) -> Case:
    classname, name = element.get("classname", ""), element.get("name", "")
    outcome, message, trace = _verdict(element)
    if outcome == "skip":  # GoogleTest's way to disable a test is to rename it
        classname, name = _DISABLED.sub("", classname), _DISABLED.sub("", name)
    retried = outcome == "pass" and any(child.tag in _FAILED_ATTEMPTS for child in element)
    file, time = element.get("file", ""), element.get("time", "")
    seconds = float(time) if re.fullmatch(r"\d{1,9}(\.\d*)?", time) else 0
    return Case(report, runner, suites, classname, name, file, outcome, message, trace, retried, seconds)


def _verdict(element: Element) -> tuple[Outcome, str, str]:
    results = TestCase.fromelem(element).result
    skips = [result for result in results if isinstance(result, Skipped)]
    failures = [result for result in results if not isinstance(result, Skipped)]
    # Node writes a `todo` test that fails as both.
    if failures and not any(skip.type == "todo" for skip in skips):
        return "fail", failures[0].message or failures[0].text or "", failures[0].text or ""
    if skips:
        return "skip", skips[0].message or "", ""
    words = {element.get(attribute, "").lower() for attribute in ("status", "result")}
    if words & _FAILED:
        return "fail", "", ""
    if words & _NOT_RUN:
        return "skip", "", ""
    return "pass", "", ""
