"""The Test Anything Protocol, with subtests."""

import re
from collections.abc import Iterator
from itertools import groupby

from changeloop.contract import kinds
from changeloop.proof.reports import Report, Run, Unreadable, names, prove, text, tidy
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.reports.tap_points import Parser, Point
from changeloop.proof.results import Result

_TAPE_SUMMARY = re.compile(r"# pass  \d+$")
_NODE_DIED = re.compile(r"Node\.js v\d")
_THROWN = re.compile(r"\w*Error\b.*: ")
_FRAME = re.compile(r"^(?: +at (?:.* \()?)?((?:file://)?/.+?):\d+", re.MULTILINE)
_CAUSE = re.compile(
    r"^(?:(?:error|message): *(?:[|>]-?\n)?|(?=(?:expected|actual): ))(.+\n(?: .*\n|\n)*)", re.MULTILINE
)


def read(run: Run) -> Report:
    lines = [line.rstrip() for line in text.log_lines(run)]
    if reason := next((line for line in lines if line.startswith(("Bail out!", "Bailout called."))), None):
        raise Unreadable(f"the TAP run gave up: {tidy.brief(run, reason)}")
    sources = Sources(run)
    if prove.wrote(lines):
        return tidy.report(run, _of_prove(lines, sources))
    parser = Parser(lines)
    if not parser.planned and any(map(_NODE_DIED.match, lines[-3:])):
        points = _until_the_crash(parser, lines, sources)
    elif any(map(_TAPE_SUMMARY.match, lines)):
        points = list(_tape_tests(parser.finish()))
    else:
        points = parser.finish()
    return tidy.report(run, (test for point in points for test in _results(point, [], sources)))


def _of_prove(lines: list[str], sources: Sources) -> Iterator[Result]:
    diagnoses = prove.diagnoses(lines, sources)
    for script in prove.scripts(lines, sources):
        for test in _of_script(script, sources):
            title = test.name.replace(names.UNTITLED, "")
            if test.name and test.outcome == "fail" and (diagnosis := diagnoses.get((test.file, title))):
                test = test._replace(message=diagnosis[0], line=diagnosis[1])
            yield test


def _of_script(script: prove.Script, sources: Sources) -> Iterator[Result]:
    if script.skip:
        yield Result(script.file, "", "", "skip", script.skip)
        return
    parser = Parser(script.tap)
    points = parser.open[0] if script.failure else parser.finish()
    if script.failure and not (points or parser.planned or "No subtests run" in script.failure):
        raise Unreadable(prove.NEEDS_VERBOSE)
    tests = [test for point in points for test in _results(point, [], sources, script.file)]
    yield from tests
    if script.failure and not (parser.is_complete and any(map(tidy.is_red, tests))):
        yield Result(script.file, "", "", "unloaded", script.failure)


def _until_the_crash(parser: Parser, lines: list[str], sources: Sources) -> list[Point]:
    """tape catches nothing: an error ends the run, in the test that had begun or the file that was loading."""
    trace = "\n".join(lines)
    frames = (file for path in _FRAME.findall(trace) for file in sources.matches(path))
    culprit = parser.heading or next(iter(kinds.test_files(None, frames)), "")
    if not culprit:
        return parser.finish()
    cause = next((line for line in reversed(lines) if _THROWN.match(line)), "Node ended early")
    crash = Point(culprit, "fail", culprit, [f"message: {cause}", "stack:", *parser.details], [])
    return [*_tape_tests([point for point in parser.open[0] if point.heading != culprit]), crash]


def _tape_tests(points: list[Point]) -> Iterator[Point]:
    """tape prints a point for each assertion, under a comment that names the test."""
    for heading, assertions in groupby(points, lambda point: point.heading):
        worst = min(assertions, key=lambda point: ("fail", "pass", "skip").index(point.outcome))
        details = [f"message: {worst.title}", *map(str.strip, worst.details)]
        yield worst._replace(title=heading or worst.title, details=details)


def _results(point: Point, parents: list[str], sources: Sources, file: str = "") -> Iterator[Result]:
    titles = [*parents, point.title]
    below = [test for subtest in point.subtests for test in _results(subtest, titles, sources, file)]
    yield from below
    failed_by_itself = point.outcome == "fail" and not any(map(tidy.is_red, below))
    empty_suite = point.outcome == "pass" and "type: 'suite'" in point.details
    if failed_by_itself or not (below or empty_suite):
        yield _result(point, titles, sources, file)


def _result(point: Point, titles: list[str], sources: Sources, file: str) -> Result:
    *suites, name = titles
    if not file and "." in titles[0] and (files := sources.matches(titles[0])):
        file = files[0]
        *suites, name = titles[1:] or [""]
    file = file or sources.script_with(titles)
    if point.outcome != "fail":
        return Result(file, "::".join(suites), name, point.outcome)
    details = "\n".join(point.details) + "\n"
    causes = [cause.strip().strip("'") for cause in _CAUSE.findall(re.split(r"\n *(?:at|stack):", details)[0] + "\n")]
    message = "\n".join(causes) or details
    line = line_in(file, details.partition("stack:")[2]) or line_in(file, details)
    return Result(file, "::".join(suites), name, "fail" if name else "unloaded", message, line)
