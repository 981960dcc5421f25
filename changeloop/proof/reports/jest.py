"""Jest's `--json`, which vitest's `json` reporter also writes."""

import json
from collections.abc import Iterator
from typing import Any

from changeloop.proof.reports import Report, Run, Unreadable, names, text, tidy
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.results import Outcome, Result

_SKIPPED = ("pending", "skipped", "todo", "disabled")


def read(run: Run) -> Report:
    sources = Sources(run)
    tests: list[Result] = []
    durations: dict[str, float] = {}
    for label, content in text.reports(run):
        with text.expecting(label, "Jest's JSON"):
            document = json.loads(content)
            found = [test for entry in document["testResults"] for test in _file_results(entry, sources)]
            if document.get("wasInterrupted"):
                raise Unreadable(f"{label} is of a run that was interrupted")
            if document.get("numFailedTests") and not any(map(tidy.is_red, found)):
                raise Unreadable(f"{label} counts failures but names no test that failed")
            tests += found
            durations |= {sources.locate(entry["name"]): _seconds(entry) for entry in document["testResults"]}
    return tidy.report(run, tests)._replace(durations=durations)


def _seconds(entry: dict[str, Any]) -> float:
    return max(0, float((entry.get("endTime") or 0) - (entry.get("startTime") or 0)) / 1000)


def _file_results(entry: dict[str, Any], sources: Sources) -> Iterator[Result]:
    file = sources.locate(entry["name"])
    tests = [_test(assertion, file) for assertion in entry["assertionResults"] if "title" in assertion]
    yield from tests
    if entry.get("status") == "failed" and not any(map(tidy.is_red, tests)):
        trace = text.without_colour(entry.get("message") or "")
        yield Result(file, "", "", "unloaded", trace.replace("● Test suite failed to run", ""), line_in(file, trace))


def _test(assertion: dict[str, Any], file: str) -> Result:
    trace = text.without_colour("\n".join(assertion.get("failureMessages") or ()))
    suite = "::".join(filter(None, assertion.get("ancestorTitles", ())))
    name, outcome = assertion["title"] or names.UNTITLED, _outcome(assertion)
    if outcome != "pass":
        return Result(file, suite, name, outcome, trace, line_in(file, trace))
    # Jest counts the attempts. vitest keeps the errors of those that failed.
    retried = bool((assertion.get("invocations") or 1) > 1 or assertion.get("retryReasons") or trace)
    return Result(file, suite, name, outcome, retried=retried)


def _outcome(assertion: dict[str, Any]) -> Outcome:
    if assertion["status"] == "passed":
        return "skip" if assertion.get("failing") else "pass"  # `test.failing` passes by failing
    return "skip" if assertion["status"] in _SKIPPED else "fail"
