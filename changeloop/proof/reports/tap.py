"""The Test Anything Protocol, with subtests."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.proof.reports import Report, Run, Unreadable, text, tidy
from changeloop.proof.reports.sources import Sources, line_in
from changeloop.proof.results import Outcome, Result

_POINT = re.compile(r"(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$")
_DIRECTIVE = re.compile(r"(?:^| )# *(?:(skip|todo)\S*|time=).*", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d+)(?: *#.*)?$")
_TAPE_SUMMARY = re.compile(r"# pass  \d+$")
_NODE_DIED = re.compile(r"Node\.js v\d")
_THROWN = re.compile(r"\w*Error\b.*: ")
_FRAME = re.compile(r"^(?: +at (?:.* \()?)?((?:file://)?/.+?):\d+", re.MULTILINE)
_CAUSE = re.compile(
    r"^(?:(?:error|message): *(?:[|>]-?\n)?|(?=(?:expected|actual): ))(.+\n(?: .*\n|\n)*)", re.MULTILINE
)


class _Point(NamedTuple):
    title: str
    outcome: Outcome
    heading: str  # the last comment before it
    details: list[str]
    subtests: list["_Point"]


class _Parser:
    def __init__(self) -> None:
        self.open: dict[int, list[_Point]] = defaultdict(list)  # by indent: points that await their parent
        self.planned: Counter[int] = Counter()
        self.heading = ""
        self.details: list[str] = []
        self.block_end = ""  # the line that closes the YAML block being read

    def feed(self, line: str) -> None:
        content = line.lstrip(" ")
        indent = len(line) - len(content)
        if self.block_end and (not content or indent >= len(self.block_end) - 3):
            self.details.append(line[len(self.block_end) - 3 :])
            self.block_end = "" if line == self.block_end else self.block_end
            return
        self.block_end = ""
        if content == "---" and indent % 4 == 2:
            self.block_end = " " * indent + "..."
        elif indent % 4 == 0 and (point := _POINT.match(content)):
            self._add(indent, point)
        elif indent % 4 == 0 and (plan := _PLAN.match(content)):
            self.planned[indent] += int(plan[1])
        elif content == "}" and self.open[indent]:  # buffered subtests follow their parent
            self.open[indent][-1].subtests.extend(self._close(indent + 4))
        elif line.startswith("# "):
            self.heading = line[2:]
        else:
            self.details.append(content)

    def finish(self) -> list[_Point]:
        if 0 not in self.planned:
            seen = any(self.open.values())
            raise Unreadable("the TAP output is cut short: it has no plan" if seen else "the output holds no TAP")
        if self.planned[0] != len(self.open[0]):
            raise Unreadable(f"the TAP output plans {self.planned[0]} tests but holds {len(self.open[0])}")
        return self.open[0] + [point for point in self._close(4) if point.outcome == "fail"]

    def _add(self, indent: int, point: re.Match[str]) -> None:
        failed, number, description = point.groups(default="")
        directive = _DIRECTIVE.search(description)
        outcome: Outcome = "fail" if failed else "pass"
        if directive and directive[1] and (not failed or directive[1].lower() == "todo"):
            outcome = "skip"
        title = re.sub(r"\\([#\\])", r"\1", _DIRECTIVE.sub("", description).removesuffix(" {")).strip()
        self.details = []
        self.open[indent].append(
            _Point(title or number or "ok", outcome, self.heading, self.details, self._close(indent + 4))
        )

    def _close(self, indent: int) -> list[_Point]:
        self.planned.pop(indent, None)  # a subtest that falls short of its plan fails its parent
        return self.open.pop(indent, [])


def read(run: Run) -> Report:
    lines = [line.rstrip() for line in text.log_lines(run)]
    if reason := next((line for line in lines if line.startswith("Bail out!")), None):
        raise Unreadable(f"the TAP run gave up: {tidy.brief(run, reason)}")
    parser = _Parser()
    for line in lines:
        parser.feed(line)
    sources = Sources(run)
    if not parser.planned and any(map(_NODE_DIED.match, lines[-3:])):
        points = _until_the_crash(parser, lines, sources)
    elif any(map(_TAPE_SUMMARY.match, lines)):
        points = list(_tape_tests(parser.finish()))
    else:
        points = parser.finish()
    return tidy.report(run, tidy.numbered(test for point in points for test in _results(point, [], sources)))


def _until_the_crash(parser: _Parser, lines: list[str], sources: Sources) -> list[_Point]:
    """tape catches nothing: an error ends the run, in the test that had begun or the file that was loading."""
    trace = "\n".join(lines)
    frames = (file for path in _FRAME.findall(trace) for file in sources.matches(path))
    culprit = parser.heading or next(iter(kinds.test_files(None, frames)), "")
    if not culprit:
        return parser.finish()
    cause = next((line for line in reversed(lines) if _THROWN.match(line)), "Node ended early")
    crash = _Point(culprit, "fail", culprit, [f"message: {cause}", "stack:", *parser.details], [])
    return [*_tape_tests([point for point in parser.open[0] if point.heading != culprit]), crash]


def _tape_tests(points: list[_Point]) -> Iterator[_Point]:
    """tape prints a point for each assertion, under a comment that names the test."""
    for heading, assertions in groupby(points, lambda point: point.heading):
        worst = min(assertions, key=lambda point: ("fail", "pass", "skip").index(point.outcome))
        yield worst._replace(
            title=heading or worst.title, details=[f"message: {worst.title}", *map(str.strip, worst.details)]
        )


def _results(point: _Point, parents: list[str], sources: Sources) -> Iterator[Result]:
    titles = [*parents, point.title]
    below = [test for subtest in point.subtests for test in _results(subtest, titles, sources)]
    yield from below
    failed_by_itself = point.outcome == "fail" and not any(map(tidy.is_red, below))
    empty_suite = point.outcome == "pass" and "type: 'suite'" in point.details
    if failed_by_itself or not (below or empty_suite):
        yield _result(point, titles, sources)


def _result(point: _Point, titles: list[str], sources: Sources) -> Result:
    file = next(iter(sources.matches(titles[0])), "") if "." in titles[0] else ""
    *suites, name = (titles[1:] or [""]) if file else titles
    file = file or sources.script_with(titles)
    if point.outcome != "fail":
        return Result(file, "::".join(suites), name, point.outcome)
    details = "\n".join(point.details) + "\n"
    causes = [cause.strip().strip("'") for cause in _CAUSE.findall(re.split(r"\n *(?:at|stack):", details)[0] + "\n")]
    message = "\n".join(causes) or details
    line = line_in(file, details.partition("stack:")[2]) or line_in(file, details)
    return Result(file, "::".join(suites), name, "fail" if name else "unloaded", message, line)
