"""What is stored about a change."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from changeloop.change.answers import Delivered, Evidence
from changeloop.errors import Problem
from changeloop.store.codec import Omittable
from changeloop.store.records import Json

LEAD = ""  # the name of the repository that has the contract, among those that a change spans


class Link(NamedTuple):
    path: str
    target: str


class SyncConflict(NamedTuple):
    commits: list[str]
    files: list[str]
    problems: list[Problem]
    states: Omittable[Mapping[str, str]] = None  # a digest of each conflict's files, as the sync left them
    pending: Mapping[str, Literal["ours", "theirs", "resolved"]] = {}
    chosen: Sequence[str] = ()
    old_base: Omittable[str] = None  # where the sync moves the change to another base


class Stacked(NamedTuple):
    parent: str
    base: str  # a commit with the parent's work, on the commit of the target from which the stack grew
    tree: str


class Footing(NamedTuple):
    target: str
    stacked: Stacked | None = None


class Borrowed(NamedTuple):
    """A worktree and a branch that cl did not make."""

    path: str
    branch: str


class Taking(NamedTuple):
    """Uncommitted work that is on its way from a checkout to the sandbox."""

    checkout: str
    paths: list[str]
    snapshot: str
    sandbox: str
    before: str  # the sandbox's tree without that work, and with it
    after: str


class Work(NamedTuple):
    """What a closed change kept of one repository."""

    head: str
    snapshot: str
    trash: Sequence[str] | str = ()  # the folders that have what git could not keep; format 1 may name just one

    @property
    def trash_folders(self) -> list[str]:
        return [self.trash] if isinstance(self.trash, str) else list(self.trash)


class Ending(NamedTuple):
    """An abandoned change has only its `work`."""

    work: dict[str, Work]
    change: str = ""
    commit: str = ""
    archive: str = ""
    base: str = ""
    answer: Evidence | None = None


class Delivery(NamedTuple):
    remote: str
    branch: str
    of: list[object]  # what the last commit was made from
    commits: list[str]
    landings: list[Ending]  # how the change ends, if that commit is the one that is merged
    url: str | None
    pushed: str | None  # the identity of the work that is upstream

    def summary(self) -> Delivered:
        return Delivered(self.remote, self.branch, self.url, self.landings[-1].commit)


class Change(NamedTuple):
    id: str
    target: str
    why: str
    created: str
    phase: Literal["opening", "open", "archived", "abandoned"]
    sandbox_path: str
    sandbox_from_home: str  # finds the sandbox again after the repository has moved
    decisions: Sequence[Json] = ()  # as they were sealed; `Decisions` reads them
    adopted: Mapping[str, str] = {}  # files taken from the main checkout, with their digests
    conflict: SyncConflict | None = None  # of a sync that is not concluded
    linked: Mapping[str, Link] = {}  # the other repositories that it spans
    delivery: Delivery | None = None
    ending: Ending | None = None
    stacked: Omittable[Stacked] = None
    borrowed: Omittable[Borrowed] = None  # it counts only while the change is open, so nothing that closes one meets it
    taking: Omittable[Taking] = None

    @property
    def branch(self) -> str:
        return self.borrowed.branch if self.borrowed else f"change/{self.id}"

    @property
    def place(self) -> str:
        """Where its sandbox was last seen."""
        return self.borrowed.path if self.borrowed and self.phase == "open" else self.sandbox_path
