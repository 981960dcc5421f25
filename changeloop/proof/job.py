"""One run that is wanted. It is plain data, and contains all that the run needs beside git's objects."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from changeloop.contract import kinds
from changeloop.contract.schema import Check, Config
from changeloop.proof.keys import Key
from changeloop.store.records import Json

_LONGEST_LIST = 100_000  # bytes of paths in one command; Linux allows 128 KiB


class About(NamedTuple):
    """The change by itself, for a check that reads its diff or its contract."""

    base: str  # a tree
    tree: str
    contract_folder: str  # empty where there is no contract, as in an undo
    why: str
    claims: list[Json]
    retires: list[Json]
    risk: str
    evidence: Sequence[str] = ()  # what the measured checks showed, for a review
    test_files: Sequence[str] = ()  # those of the claims, for `mutants`


class Job(NamedTuple):
    name: str
    config: Config
    key: Key
    tree: str
    parent: str
    change: str
    purpose: str = ""  # such as "on the base"
    files: Sequence[str] = ()  # for `run_tests`
    changed: Sequence[str] = ()  # for `{changed}`
    shard: str = ""  # such as "1/3", where those files are one share of the suite
    sees_everything: bool = False  # for an audit of its inputs
    why: str = ""
    earlier_runs: int = 0
    about: About | None = None

    @property
    def check(self) -> Check:
        return self.config.checks[self.name]

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.name, self.shard, self.purpose)))

    @property
    def objects(self) -> list[str]:
        """The commit and the trees that the run reads."""
        return [self.parent, self.tree, *((self.about.base, self.about.tree) if self.about else ())]

    @property
    def exclusive(self) -> str | None:
        """A check that runs another also keeps to that one's turn."""
        driven = self.config.checks.get(kinds.driven_check(self.check))
        return (driven and driven.exclusive) or self.check.exclusive


def fit_a_command(files: Collection[str]) -> bool:
    return sum(len(path.encode(errors="replace")) + 3 for path in files) <= _LONGEST_LIST
