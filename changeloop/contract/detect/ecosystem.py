"""What detection finds out about one toolchain in one folder."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

REPORT = '"$CL_REPORT"'
NOT_THE_PRODUCT = (
    *(".*/", "_*/", "node_modules/", "vendor/", "third_party/", "doc/", "docs/", "example*/", "sample*/", "demo*/"),
    *("bench*/", "fuzz/", "test/", "tests/", "testdata/", "fixtures/", "templates/", "sandboxes/"),
)
NOT_WORTH_BUILDING = (*NOT_THE_PRODUCT, "website/", "site/", "book/", "playground*/")


class Check(NamedTuple):
    run: str
    report: str = ""
    run_tests: str = ""
    tools: Sequence[str] = ()
    build: str = ""  # for each package that it depends on
    only_builds: bool = False  # there are no tests to run


class Ecosystem(NamedTuple):
    """Commands and paths are relative to `folder`."""

    name: str
    check: Check | None  # the tests; None when the manifest gives no way to run them
    has_tests: bool = True
    setup: Sequence[str] = ()
    tokens: Sequence[str] = ()  # the variables that the installer's own files name
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    unknown: Sequence[str] = ()
    suggestions: Mapping[str, str] = {}  # commands by name: checks that may not be green yet
    folder: str = ""  # empty, or ending in a slash
    packages: Mapping[str, Check] = {}  # of a workspace, by folder. `check` is then for the tests outside them

    @property
    def checks(self) -> list[Check]:
        return [*filter(None, [self.check]), *self.packages.values()]


class CommitRules(NamedTuple):
    hooks: str = ""  # the command that runs them on the changed files
    can_run_hooks: bool = False
    is_conventional: bool = False


class Guess(NamedTuple):
    ecosystems: list[Ecosystem]
    ignore: list[str]  # lines for .gitignore
    unknown: list[str]  # sentences on what could not be worked out
    copied: Sequence[str] = ()  # ignored files that the tests are likely to read
    commit_rules: CommitRules = CommitRules()


def within(folder: str, check: Check) -> Check:
    enter = f"{entering(folder)} && " if folder else ""
    return check._replace(run=enter + check.run, run_tests=check.run_tests and enter + check.run_tests)


def entering(folder: str) -> str:
    return f"cd {shlex.quote('./' + folder.removesuffix('/'))}"
