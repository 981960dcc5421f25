"""Kinds of check and of report: those that are built in, and those that other packages provide."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

CHECKS = "changeloop.checks"
REPORTS = "changeloop.reports"

BUILT_IN = {
    CHECKS: ("secrets", "policy", "golden", "mutants", "untested-hunks", "review"),
    REPORTS: ("junit", "jest", "sarif", "tap", "cargo", "go", "django"),
}


def names(group: str) -> list[str]:
    """The built-in kinds come first, and cannot be replaced."""
    return list(dict.fromkeys([*BUILT_IN[group], *sorted(entry_points(group=group).names)]))


def is_known(group: str, name: str) -> bool:
    return name in BUILT_IN[group] or name in names(group)


def find(group: str, name: str) -> EntryPoint | None:
    return next(iter(entry_points(group=group, name=name)), None)


def load(group: str, name: str) -> Any:
    return entry_points(group=group)[name].load()
