"""The `guard` section of changeloop.yaml. It is apart from `schema`, which the hook would take too long to load."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from changeloop.contract.fields import Patterns, Text, Texts


class GuardRule(NamedTuple):
    command: Text
    """The words that a command starts with, such as `terraform apply`. `*` is a wildcard."""
    why: Text
    """The reason and the safe way, for the agent."""


class Guard(NamedTuple):
    mode: Literal["normal", "supervised"] = "normal"
    """Under `supervised`, everything but reading asks."""
    require_change: bool = False
    """Deny writes to the main checkout even when no change is open."""
    approve_first: bool = False
    """Deny writes to code until the contract is approved."""
    protect: Patterns = []
    """Paths that an agent may not write, in any worktree."""
    writable: Texts = []
    """Further folders that an agent may write, such as `~/.cache`."""
    deny: list[GuardRule] = []
    ask: list[GuardRule] = []
