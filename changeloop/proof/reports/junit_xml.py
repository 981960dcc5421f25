# mypy: allow-untyped-calls
"""Parses JUnit XML into flat cases, in the runner's own words."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from junitparser import Attr, Skipped, TestCase, TestSuite

from changeloop.proof.reports import Unreadable
from changeloop.proof.reports.text import expecting, without_colour
from changeloop.proof.results import Outcome

# XML forbids control characters, yet runners copy them from test output.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#x0*(?i:1[0-9a-f]|[0-8bcef]);")
_NODE_FAILURES = re.compile(r"<!-- fail (\d+) -->\s*<!-- cancelled (\d+) -->")


class Case(NamedTuple):
    suites: tuple[str, ...]
    classname: str
    name: str
    file: str
    outcome: Outcome
    message: str
    trace: str
    from_node: bool


class _Case(TestCase):
    file = Attr()


class _Suite(TestSuite):
    failures = Attr()  # the inherited ones recount and overwrite what the runner wrote
    errors = Attr()


def parse(label: str, text: str) -> list[Case]:
    with expecting(label, "JUnit XML"):
        root = ElementTree.fromstring(_FORBIDDEN.sub("", without_colour(text.replace("&#x1B;", "\x1b"))).lstrip())
        if root.tag not in ("testsuites", "testsuite"):
            raise Unreadable(f"{label} is not JUnit XML: it starts with <{root.tag}>")
        node = _NODE_FAILURES.search(text[-500:])
        cases = list(_cases(_Suite.fromelem(root), (), from_node=bool(node)))
        suites = map(_Suite.fromelem, [root, *root.iter("testsuite")])
        counts = node.groups() if node else [count for suite in suites for count in (suite.failures, suite.errors)]
        counted_failures = any(int(count or 0) for count in counts)
    if any(not case.name and case.outcome == "pass" for case in cases):
        raise Unreadable(f"{label} holds a test without a name, as when a run is interrupted")
    if counted_failures and not any(case.outcome == "fail" for case in cases):
        raise Unreadable(f"{label} counts failures but names no test that failed")
    return cases


def _cases(suite: _Suite, parents: tuple[str, ...], *, from_node: bool) -> Iterator[Case]:
    for case in suite.iterchildren(_Case):
        verdict = _verdict(case)
        yield Case(parents, case.classname or "", case.name or "", case.file or "", *verdict, from_node)
    for child in suite.iterchildren(_Suite):
        yield from _cases(child, (*parents, child.name or ""), from_node=from_node)


def _verdict(case: _Case) -> tuple[Outcome, str, str]:
    results = case.result
    skips = [result for result in results if isinstance(result, Skipped)]
    failures = [result for result in results if not isinstance(result, Skipped)]
    # Node writes a `todo` test that fails as both.
    if failures and not any(skip.type == "todo" for skip in skips):
        return "fail", failures[0].message or failures[0].text or "", failures[0].text or ""
    return ("skip", skips[0].message or "", "") if skips else ("pass", "", "")
