"""What detection finds out about one toolchain in one folder."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

REPORT = '"$CL_REPORT"'


class Check(NamedTuple):
    run: str
    report: str = ""
    run_tests: str = ""
    tools: Sequence[str] = ()


class Ecosystem(NamedTuple):
    """Commands and paths are relative to `folder`."""

    name: str
    check: Check | None  # the tests; None when the manifest gives no way to run them
    has_tests: bool = True
    setup: Sequence[str] = ()
    inputs: Sequence[str] = ()
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    unknown: Sequence[str] = ()
    suggestions: Mapping[str, str] = {}  # commands by name: checks that may not be green yet
    folder: str = ""  # empty, or ending in a slash


class Guess(NamedTuple):
    ecosystems: list[Ecosystem]
    ignore: list[str]  # lines for .gitignore
    unknown: list[str]  # sentences on what could not be worked out
