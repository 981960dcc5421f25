"""Parses TAP into its points, each with its subtests."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from changeloop.proof.reports import Unreadable, names
from changeloop.proof.results import Outcome

_POINT = re.compile(r"(not )?ok(?: +\d+)?(?: +-)?(?: +(.*))?$")
_DIRECTIVE = re.compile(r"(?:^| )# *(?:(skip|todo)\S*|time=).*", re.IGNORECASE)
_PLAN = re.compile(r"1\.\.(\d+)(?: *#.*)?$")


class Point(NamedTuple):
    title: str
    outcome: Outcome
    heading: str  # the last comment before it
    details: list[str]
    subtests: list["Point"]


class Parser:
    def __init__(self, lines: list[str]) -> None:
        self.open: dict[int, list[Point]] = defaultdict(list)  # by indent: points that await their parent
        self.planned: Counter[int] = Counter()
        self.heading = ""
        self.details: list[str] = []
        self.block_end = ""  # the line that closes the YAML block being read
        for line in lines:
            self._feed(line)

    @property
    def is_complete(self) -> bool:
        return self.planned.get(0) == len(self.open[0])

    def _feed(self, line: str) -> None:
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

    def finish(self) -> list[Point]:
        if 0 not in self.planned:
            seen = any(self.open.values())
            raise Unreadable("the TAP output is cut short: it has no plan" if seen else "the output contains no TAP")
        if not self.is_complete:
            raise Unreadable(f"the TAP output plans {self.planned[0]} tests but holds {len(self.open[0])}")
        return self.open[0] + [point for point in self._close(4) if point.outcome == "fail"]

    def _add(self, indent: int, point: re.Match[str]) -> None:
        failed, description = point.groups(default="")
        directive = _DIRECTIVE.search(description)
        outcome: Outcome = "fail" if failed else "pass"
        if directive and directive[1] and (not failed or directive[1].lower() == "todo"):
            outcome = "skip"
        title = re.sub(r"\\([#\\])", r"\1", _DIRECTIVE.sub("", description).removesuffix(" {")).strip()
        self.details = []
        subtests = self._close(indent + 4)
        self.open[indent].append(Point(title or names.UNTITLED, outcome, self.heading, self.details, subtests))

    def _close(self, indent: int) -> list[Point]:
        self.planned.pop(indent, None)  # a subtest that falls short of its plan fails its parent
        return self.open.pop(indent, [])
