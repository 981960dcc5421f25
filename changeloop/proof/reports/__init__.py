"""Reads what a check reported. Each kind's reader loads on first use, so importing this costs nothing."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.contract import plugins
from changeloop.proof.reports import names
from changeloop.proof.results import Result

Level = Literal["error", "warning", "note"]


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
    durations: Mapping[str, float] = {}  # the seconds of each file's tests, for balancing shards


class Unreadable(Exception):
    """The report is missing, cut short, too large or in another format, so it decides nothing."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause


Reader = Callable[[Run], Report]


def read(kind: str, run: Run) -> Report:
    if kind not in plugins.BUILT_IN[plugins.REPORTS]:
        return _read_with_plugin(kind, run)
    reader: Reader = import_module(f"{__name__}.{kind}").read
    return reader(run)


def _read_with_plugin(kind: str, run: Run) -> Report:
    entry = plugins.find(plugins.REPORTS, kind)
    if entry is None:
        known = ", ".join(plugins.names(plugins.REPORTS))
        raise Unreadable(f"no reader for `{kind}` reports is installed; the kinds are {known}")
    try:
        tests, remarks, *_ = entry.load()(run)
        return Report(names.distinct(tests), remarks)
    except Unreadable:
        raise
    except Exception as error:  # another package's bug is not a bug in cl, and not a pass
        raise Unreadable(f"the `{kind}` reader ({entry.value}) failed: {error!r}") from error
