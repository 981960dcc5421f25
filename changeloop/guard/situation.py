"""What the guard is told about the place where a tool call is made. Every path is absolute, with no link in it."""

from collections.abc import Callable
from typing import NamedTuple

from changeloop.contract.guard_schema import Guard


class Sandbox(NamedTuple):
    change: str
    path: str


class Situation(NamedTuple):
    folder: str  # where the call starts
    home: str
    temporary: tuple[str, ...]  # the first is $TMPDIR
    checkout: str  # the main checkout
    state: tuple[str, ...] = ()  # git's and cl's own folders
    receipts: str = ""
    sandboxes: str = ""
    own: Sandbox | None = None  # the one that the agent stands in
    has_open_changes: bool = False
    target: str = ""
    guard: Guard = Guard()  # that section of the target's changeloop.yaml
    lands_by_policy: bool = False
    frozen: str | None = None  # why
    host_folders: tuple[str, ...] = ()  # where the host has its agent keep plans and notes
    # These are functions, because most calls need neither and a repository may have many changes.
    sandbox_at: Callable[[str], Sandbox | None] = lambda path: None
    is_approved: Callable[[str], bool] = lambda change: False
