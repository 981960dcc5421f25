"""The functions of a source file, and the names that each reads and changes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from changeloop.proof.rigging.tree import UNKNOWN, Node, bound, root_of

_MUTATORS = ("append", "add", "push", "pop", "popleft", "shift", "extend", "insert", "update", "set", "sort", "next")


@dataclass(frozen=True)
class Function:
    name: str
    owner: str = ""  # its class
    line: int = field(default=0, compare=False)
    inputs: frozenset[str] = field(default=frozenset(), compare=False)
    calls: frozenset[str] = field(default=frozenset(), compare=False)
    unread: tuple[bool, ...] = field(default=(), compare=False)  # for each parameter
    data: set[str] = field(default_factory=set, compare=False)  # the inputs that it works with, and does not just test

    @property
    def is_recursive(self) -> bool:
        return self.name in self.calls


def functions_in(node: Node, name: str = "", owner: str = "") -> Iterator[tuple[Function, Node]]:
    """A function without a name has that of the variable, property or key that it is given to."""
    if node.kind == "function":
        inputs = node.parts[0].names("name") - {"self", "cls"}
        yield Function(node.name or name, owner, node.line, inputs, node.names("call"), _unread(node)), node
    for part in node.parts:
        label = ""
        if node.kind in ("assign", "list") and len(node.parts) == 2:
            label = node.parts[0].name or str(node.parts[0].value or "")
        yield from functions_in(part, label, node.name if node.kind == "class" else owner)


def _unread(function: Node) -> tuple[bool, ...]:
    """Empty if it reads all, or may: the tree does not keep what goes into an error."""
    parameters, body, _ = function.parts
    read = {node.name for node in body.walk()}
    if body.names("raise") or not read.isdisjoint(("arguments", "locals", "vars")):
        return ()
    unread = tuple(each.kind == "name" and each.name[0] != "_" and each.name not in read for each in parameters.parts)
    return unread if any(unread) else ()


def outer_state(function: Function, node: Node) -> set[str]:
    """The names from outside that a function changes."""
    steps = list(own_steps(node.parts[1]))
    assigned = {name for step in steps if step.kind in ("assign", "loop") and not step.name for name in _targets(step)}
    local = assigned.union(function.inputs) - {step.name for step in steps if step.kind == "state"}
    return (mutated_in(node.parts[1]) | assigned_in(node.parts[1])) - local


def own_steps(body: Node, *, into_classes: bool = False) -> Iterator[Node]:
    """Without those of the functions in it."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        yield node
        if node.kind != "function" and (into_classes or node.kind != "class"):
            waiting += reversed(node.parts)


def _targets(step: Node) -> list[str]:
    return list(bound(step.parts[0], UNKNOWN))


def assigned_in(body: Node) -> set[str]:
    return {name for step in own_steps(body) if step.kind in ("assign", "update", "loop") for name in _targets(step)}


def mutated_in(body: Node) -> set[str]:
    found = set()
    for step in own_steps(body):
        if step.kind in ("assign", "update") and step.parts[0].kind in ("attribute", "index"):
            found.add(root_of(step.parts[0]))
        elif step.kind == "call" and step.name in _MUTATORS:
            found.add(root_of(step.parts[0] if step.parts[0].kind != "block" else step.parts[-1]))
    return {root.name for root in found if root.kind == "name"}
