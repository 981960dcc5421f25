"""Reads what a check reported. Each kind's reader loads on first use, so importing this costs nothing."""

from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.proof.results import Result

Level = Literal["error", "warning", "note"]

_BUILT_IN = ("junit", "jest", "sarif", "tap", "cargo", "go")
_ENTRY_POINTS = "changeloop.reports"


class Run(NamedTuple):
    """What one run of a check left behind."""

    root: Path  # the worktree it ran in
    files: Collection[str]  # the tracked paths, relative to the root
    log: Path  # stdout and stderr, merged
    reports: list[Path]  # the report files that exist


class Remark(NamedTuple):
    """One result of a scanner."""

    file: str
    line: int | None
    rule: str
    level: Level
    message: str
    fix: str
    fingerprint: str  # stays the same when lines shift; equal remarks share it, so compare counts


class Report(NamedTuple):
    tests: list[Result]
    remarks: list[Remark]


class Unreadable(Exception):
    """The report is missing, cut short, too large or in another format, so it decides nothing."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


Reader = Callable[[Run], Report]


def kinds() -> list[str]:
    from importlib.metadata import entry_points

    return [*_BUILT_IN, *sorted(entry_points(group=_ENTRY_POINTS).names.difference(_BUILT_IN))]


def read(kind: str, run: Run) -> Report:
    if kind not in _BUILT_IN:
        return _read_with_plugin(kind, run)
    reader: Reader = import_module(f"{__name__}.{kind}").read
    return reader(run)


def _read_with_plugin(kind: str, run: Run) -> Report:
    from importlib.metadata import entry_points

    entry = next(iter(entry_points(group=_ENTRY_POINTS, name=kind)), None)
    if entry is None:
        raise Unreadable(f"no reader for `{kind}` reports is installed; the kinds are {', '.join(kinds())}")
    try:
        return Report(*entry.load()(run))
    except Unreadable:
        raise
    except Exception as error:  # another package's bug is not a bug in cl, and not a pass
        raise Unreadable(f"the `{kind}` reader ({entry.value}) failed: {error!r}") from error
