"""What a test file feeds to the code, and what it expects back."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from changeloop.proof.rigging.literals import gist
from changeloop.proof.rigging.tree import Node, Scope, bound, constant, member, resolved, without_owners

_COMPARES = r"(?i)(assert_?|to)?[a-z]*equals?|(assert)?(eql?|is|same|in)|to(Be|BeCloseTo|Contain|Match\w*)"
_IMPLIED = {
    **dict.fromkeys(("assertTrue", "toBeTruthy", "ok", "true", "truthy", "isTrue", "assert"), True),
    **dict.fromkeys(("assertFalse", "toBeFalsy", "notOk", "false", "falsy", "isFalse"), False),
    **dict.fromkeys(("assertIsNone", "toBeNull", "toBeUndefined", "null", "undefined")),
}
_RAISES = r"raises|assertRaises\w*|throws\w*|rejects|toThrow\w*|throw"
_PREPARES = r"(?i)set_?up\w*|before(Each|All)?"
_OWNERS = ("self", "cls")
_ERROR = Node("raise")
_MOST_ROWS = 200
_MOST_STEPS = 200_000
_MOST_EARLIER_CALLS = 8


@dataclass(frozen=True)
class Example:
    path: str
    line: int
    calls: tuple[Node, ...]
    expected: Node  # of the kind `raise` if an error is

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(call.name for call in self.calls)

    @cached_property
    def arguments(self) -> list[Node]:
        """Each by itself, and those of one call together."""
        together = [Node("list", call.parts[1:]) for call in self.calls if len(call.parts) > 2]
        return [*(argument for call in self.calls for argument in call.parts[1:]), *together]

    @cached_property
    def inputs(self) -> list[Node]:
        """The arguments, and all that is in them."""
        return list(dict.fromkeys(node for argument in self.arguments for node in argument.walk() if node.leaves))

    @cached_property
    def gists(self) -> frozenset[frozenset[str]]:
        return frozenset(gist(node.leaves) for node in self.inputs)


def examples_in(path: str, module: Node) -> list[Example]:
    members = {node.name for node in module.walk() if node.kind == "attribute" and node.parts[0].name in _OWNERS}
    module = without_owners(module, members & _variables(module))
    reader = _Reader(path, _helpers(module))
    reader.read(module, _fixtures(module), [])
    return reader.found


def _variables(module: Node) -> set[str]:
    return {step.parts[0].name for step in module.walk() if step.kind == "assign"}


def _helpers(module: Node) -> dict[str, Node]:
    """The file's own functions, to which a test may leave its assertion."""
    found = {}
    for node in module.walk():
        if node.kind == "function" and node.name:
            found[node.name] = node
        elif node.kind == "assign" and node.parts[1].kind == "function":
            found[node.parts[0].name] = node.parts[1]
    return found


def _fixtures(module: Node) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for function in (node for node in module.walk() if node.kind == "function"):
        _, body, marks = function.parts
        if any(mark.name == "fixture" for mark in marks.walk()):
            found.update((function.name, step.parts[0]) for step in body.parts if step.kind == "return")
    return found


class _Reader:
    def __init__(self, path: str, helpers: dict[str, Node]) -> None:
        self._path = path
        self._helpers = helpers
        self._steps = 0
        self.found: list[Example] = []

    def read(self, step: Node, scope: dict[str, Node], earlier: list[Node]) -> None:
        """`earlier` has the calls that the test has made so far, which may have handed the input over."""
        self._steps += 1
        if self._steps > _MOST_STEPS:  # tables inside tables multiply
            return
        if step.kind == "function" and re.fullmatch(_PREPARES, step.name):
            self.read(step.parts[1], scope, [])
        elif step.kind == "function":
            for row in _parameter_rows(step.parts[2], scope):
                self.read(step.parts[1], scope | row, [])
        elif step.kind == "assign" and step.parts[1].kind != "function":
            scope |= bound(step.parts[0], resolved(step.parts[1], scope))
        elif step.kind == "loop":
            for item in _rows(resolved(step.parts[1], scope)):
                self.read(step.parts[2], scope | bound(step.parts[0], item), list(earlier))
        elif step.kind in ("assert", "call", "attribute"):
            self._read_expression(resolved(step, scope), scope, earlier)
        else:
            for part in step.parts:
                self.read(part, scope, earlier)

    def _read_expression(self, step: Node, scope: dict[str, Node], earlier: list[Node]) -> None:
        assertions = list(_assertions(step, scope))
        for actual, expected in assertions:
            calls = [node for node in actual.walk() if node.kind == "call" and node.name != "expect"]
            if not any(call.leaves for call in calls) and actual.kind not in ("constant", "list", "dict"):
                calls += earlier[-_MOST_EARLIER_CALLS:]
            if any(call.leaves for call in calls):
                self.found.append(Example(self._path, step.line, tuple(calls), expected))
        callbacks = [part for part in step.parts if part.kind == "function"]
        if not assertions and not callbacks and step.kind == "call":
            earlier.append(step)
        if step.kind == "call" and step.leaves and step.name in self._helpers:
            self._read_helper(step, scope, earlier)
        for callback in callbacks:
            parameters, body, _ = callback.parts
            if re.fullmatch(_PREPARES, step.name):
                self.read(body, scope, [])
                continue
            for arguments in _callback_rows(step):
                self.read(body, scope | bound(parameters, arguments), list(earlier))

    def _read_helper(self, call: Node, scope: Scope, earlier: list[Node]) -> None:
        helper = self._helpers.pop(call.name)  # for as long as it is read, since it may call itself
        parameters = Node("list", tuple(each for each in helper.parts[0].parts if each.name not in _OWNERS))
        self.read(helper.parts[1], {**scope, **bound(parameters, Node("list", call.parts[1:]))}, list(earlier))
        self._helpers[call.name] = helper


def _assertions(step: Node, scope: Scope) -> Iterator[tuple[Node, Node]]:
    """What is looked at, with what it should be. Either side of a comparison may be either."""
    if step.kind == "assert":
        yield from _asserted(step.parts[0])
        return
    if not step.parts:
        return
    subjects = [node.parts[1] for node in step.parts[0].walk() if node.name == "expect" and node.parts[1:]]
    subjects += (node.parts[0] for node in step.parts[0].walk() if node.kind == "attribute" and node.name == "should")
    sides = [*subjects[:1], *step.parts[1:]]
    if not sides or "not" in step.parts[0].names("attribute"):
        return
    if re.fullmatch(_RAISES, step.name):
        bodies = (resolved(side.parts[1], scope) if side.kind == "function" else side for side in sides[:1])
        yield from ((body, _ERROR) for body in bodies)
    elif _IMPLIED.get(step.name):
        yield from _asserted(sides[0])
    elif step.name in _IMPLIED:
        yield sides[0], constant(_IMPLIED[step.name])
    elif re.fullmatch(_COMPARES, step.name) and len(sides) > 1:
        yield from ((sides[0], sides[1]), (sides[1], sides[0]))


def _asserted(test: Node) -> Iterator[tuple[Node, Node]]:
    if test.kind != "operator" or test.name in ("<", "<=", ">", ">="):
        yield test, constant(True)
    elif test.name in ("==", "in"):
        yield from ((test.parts[0], test.parts[1]), (test.parts[1], test.parts[0]))
    elif test.name == "not":
        yield test.parts[0], constant(False)
    elif test.name == "and":
        yield from (pair for part in test.parts for pair in _asserted(part))


def _rows(table: Node) -> tuple[Node, ...]:
    """What a loop goes through. If that is not spelled out, one row of which nothing is known."""
    if table.kind in ("call", "operator") and table.name in ("concat", "+"):
        return _first_and_last(tuple(row for part in table.parts for row in _rows(part)))
    wants_pairs = table.kind == "call" and table.name in ("items", "entries")
    if wants_pairs or (table.kind == "call" and table.name == "keys"):
        table = table.parts[-1]
    rows = _first_and_last(table.parts) if table.kind in ("list", "dict") else ()
    if table.kind == "dict" and not wants_pairs:
        rows = tuple(pair.parts[0] for pair in rows)
    return tuple(Node("list", row.parts[1:]) if row.name == "param" else row for row in rows) or (Node("unknown"),)


def _first_and_last(rows: tuple[Node, ...]) -> tuple[Node, ...]:
    """A new row of a long table is most often at its end."""
    return rows if len(rows) <= _MOST_ROWS else (*rows[: _MOST_ROWS // 2], *rows[-_MOST_ROWS // 2 :])


def _parameter_rows(marks: Node, scope: Scope) -> list[dict[str, Node]]:
    found: list[dict[str, Node]] = [{}]
    for mark in (resolved(mark, scope) for mark in marks.parts if mark.name == "parametrize" and mark.parts[2:]):
        names = [name for leaf in mark.parts[1].leaves for name in re.findall(r"\w+", str(leaf))]
        rows = [
            {name: member(row, constant(place)) if names[1:] else row for place, name in enumerate(names)}
            for row in _rows(mark.parts[2])
        ]
        found = [known | row for known in found for row in rows][:_MOST_ROWS]
    return found


def _callback_rows(call: Node) -> list[Node]:
    """The arguments of each call that `test.each(rows)(...)` or `rows.forEach(...)` makes."""
    receiver = call.parts[0]
    if call.name in ("forEach", "map"):
        return [Node("list", (row,)) for row in _rows(receiver)]
    if call.name == "then":
        return [Node("list", (receiver,))]
    if not call.name and receiver.name == "each" and receiver.parts[1:]:
        return [row if row.kind == "list" else Node("list", (row,)) for row in _rows(receiver.parts[1])]
    return [Node("unknown")]
