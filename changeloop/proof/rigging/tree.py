"""One small syntax tree for Python, JavaScript and TypeScript, so that each question is asked once."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Constant = str | int | float | None
Kind = Literal[
    "constant",
    "name",
    "list",
    "dict",  # of lists with a key and a value
    "call",  # `name` is the function's; the receiver comes before the arguments
    "attribute",
    "index",
    "operator",  # `name` is Python's spelling
    "if",  # a test and two branches, as a statement or as an expression
    "block",
    "assign",
    "update",  # such as `x += 1`
    "loop",  # a target, what it goes through, and a body
    "return",
    "raise",
    "assert",
    "function",  # its parameters, its body and its decorators
    "class",
    # What a name turns out to be:
    "input",
    "state",  # something that outlives the call, and that the function changes
    "unknown",
]

_LARGEST = 20_000  # nodes: `x = [x, x]` doubles a value with each line


@dataclass(frozen=True)
class Node:
    kind: Kind
    parts: tuple["Node", ...] = ()
    name: str = ""
    value: Constant = None
    line: int = field(default=0, compare=False)

    @cached_property
    def size(self) -> int:
        return 1 + sum(part.size for part in self.parts)

    @cached_property
    def leaves(self) -> tuple[Constant, ...]:
        """The constants in it, in order."""
        if self.kind == "constant":
            return (self.value,)
        return tuple(leaf for part in self.parts for leaf in part.leaves)

    @cached_property
    def is_fixed(self) -> bool:
        """It is the same in every call."""
        return self.kind not in ("input", "state", "unknown", "function") and all(p.is_fixed for p in self.parts)

    def at(self, line: int) -> "Node":
        return Node(self.kind, self.parts, self.name, self.value, line)

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.parts)

    def names(self, kind: Kind) -> frozenset[str]:
        return frozenset(node.name for node in self.walk() if node.kind == kind)


Scope = Mapping[str, Node]

NOTHING = Node("block")
UNKNOWN = Node("unknown")


def constant(value: Constant) -> Node:
    return Node("constant", value=value)


def resolved(node: Node, scope: Scope) -> Node:
    """With each name replaced by what it stands for."""
    if node.kind == "name":
        return scope.get(node.name, node)
    if not node.parts or node.kind in ("function", "class"):
        return node
    found = Node(node.kind, tuple(resolved(part, scope) for part in node.parts), node.name, line=node.line)
    if found.kind == "attribute" and found.parts[0].kind == "dict":
        return _entry(found.parts[0], constant(found.name)) or found
    if found.kind == "index" and found.parts[1].kind == "constant":
        return _entry(*found.parts) or found
    return found if found.size <= _LARGEST else UNKNOWN


def without_owners(node: Node, names: Collection[str]) -> Node:
    """`self.a` as `a`, for some names."""
    if not names:
        return node
    if node.kind == "attribute" and node.name in names:
        return Node("name", name=node.name, line=node.line)
    return Node(node.kind, tuple(without_owners(part, names) for part in node.parts), node.name, node.value, node.line)


def bound(target: Node, value: Node) -> dict[str, Node]:
    """What an assignment gives each name in its target."""
    if target.kind == "name":
        return {target.name: value}
    found: dict[str, Node] = {}
    if target.kind == "list":
        for number, part in enumerate(target.parts):
            found |= bound(part, member(value, constant(number)))
    elif target.kind == "dict":
        for key, part in (pair.parts for pair in target.parts):
            found |= bound(part, member(value, key))
    return found


def member(value: Node, key: Node) -> Node:
    return _entry(value, key) or Node("index", (value, key))


def _entry(value: Node, key: Node) -> Node | None:
    if value.kind == "list" and isinstance(key.value, int) and 0 <= key.value < len(value.parts):
        return value.parts[key.value]
    entries = (pair.parts for pair in value.parts) if value.kind == "dict" else ()
    return next((entry for known, entry in entries if known == key), None)


def root_of(node: Node) -> Node:
    """`a` in `a.b[0]`."""
    while node.kind in ("attribute", "index"):
        node = node.parts[0]
    return node
