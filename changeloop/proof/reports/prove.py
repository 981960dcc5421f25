"""Splits the output of Perl's `prove -v` into the TAP of each test file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from changeloop.proof.reports import Unreadable
from changeloop.proof.reports.sources import Sources

_HEADER = re.compile(r"(?:\[[\d:]+\] )?([^\s#].*?\.\w+) \.{2,}(?: (ok\b.*|skipped: .*))?")
_RESULT = re.compile(r"Result: (?:PASS|FAIL|NOTESTS)")
_PASSED = re.compile(r"ok(?: +<?\d+ m?s\b.*)?")  # `--timer` adds a time
_FAILED = re.compile(r"Dubious, test returned |Failed \d+/\d+ subtests|All \d+ subtests passed|No subtests run")
_DIAGNOSIS = re.compile(r"^ *#   Failed test(?: '(.*)'\n *#  )? at (.+) line (\d+)\.\n((?: *#    .*\n)*)", re.MULTILINE)

NEEDS_VERBOSE = "prove names its tests only with `-v`; add that to the command"


class Script(NamedTuple):
    file: str
    tap: list[str]
    failure: str = ""  # in prove's words
    skip: str = ""


def wrote(lines: list[str]) -> bool:
    headers = [header for header in map(_HEADER.fullmatch, lines) if header]
    return any(header[1].endswith(".t") for header in headers) or bool(headers and any(map(_RESULT.fullmatch, lines)))


def scripts(lines: list[str], sources: Sources) -> Iterator[Script]:
    headers = [(at, header) for at, line in enumerate(lines) if (header := _header(line, sources))]
    if not headers or not any(map(_RESULT.fullmatch, lines[headers[-1][0] :])):
        raise Unreadable("the output of prove is cut short: it has no result")
    ends = [*(at for at, _ in headers[1:]), len(lines)]
    for (start, header), end in zip(headers, ends, strict=True):
        file, verdict = sources.locate(header[1]), header[2] or ""
        if verdict.startswith("ok"):
            raise Unreadable(NEEDS_VERBOSE)
        if verdict:
            yield Script(file, [], skip=verdict)
        else:
            yield _script(file, lines[start + 1 : end])


def diagnoses(lines: list[str], sources: Sources) -> dict[tuple[str, str], tuple[str, int]]:
    """The message and line of each failure, by file and title. They go to stderr, so they may stand anywhere."""
    return {
        (sources.locate(path), title): (re.sub(r"(?m)^ *#", "", message), int(line))
        for title, path, line, message in _DIAGNOSIS.findall("\n".join(lines))
    }


def _header(line: str, sources: Sources) -> re.Match[str] | None:
    header = _HEADER.fullmatch(line)
    if header and (" " not in header[1] or sources.matches(header[1])):  # else a test printed it
        return header
    return None


def _script(file: str, lines: list[str]) -> Script:
    """prove follows a file's TAP with a verdict of its own, which can be a bare `ok`."""
    if failures := [at for at, line in enumerate(lines) if _FAILED.match(line)]:
        return Script(file, lines[: failures[0]], failure="\n".join(lines[at] for at in failures))
    if passes := [at for at, line in enumerate(lines) if _PASSED.fullmatch(line)]:
        return Script(file, lines[: passes[-1]])
    if skips := [line for line in lines if line.startswith("skipped: ")]:
        return Script(file, [], skip=skips[0])
    raise Unreadable(f"prove gives no verdict on {file}")
