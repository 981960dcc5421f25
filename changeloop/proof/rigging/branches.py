"""The answers that a source file gives, each with the clues that lead to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from changeloop.proof.rigging import conditions
from changeloop.proof.rigging.conditions import Clue, Way
from changeloop.proof.rigging.functions import Function, assigned_in, functions_in, mutated_in, outer_state, own_steps
from changeloop.proof.rigging.literals import Rarity, is_flag, is_number, rarity
from changeloop.proof.rigging.tables import looked_up, pairs_in, searched_rows
from changeloop.proof.rigging.tree import (
    NOTHING,
    UNKNOWN,
    Node,
    Scope,
    bound,
    constant,
    resolved,
    without_owners,
)

_ANYTHING = Node("input")  # the key of a table whose use is not known
_NUDGE = "+="


@dataclass(frozen=True)
class Branch:
    function: Function
    clues: Way
    answer: Node
    is_returned: bool
    line: int

    @cached_property
    def subjects(self) -> frozenset[str]:
        return frozenset().union(*(clue.subject.names("input") for clue in self.clues))

    @cached_property
    def pins(self) -> list[Clue]:
        """The clues that name a whole value. Any code may ask whether it was given nothing."""
        return [clue for clue in self.clues if clue.form == "whole" and not is_flag(clue.value.leaves)]

    @cached_property
    def rarity(self) -> Rarity:
        """Of the values that it asks for. Three small numbers at once are as rare as one large one."""
        numbers = [clue for clue in self.pins if any(map(is_number, clue.value.leaves))]
        return max([Rarity.TERM if len(numbers) > 2 else Rarity.EDGE, *(rarity(clue.value) for clue in self.pins)])

    @property
    def is_about_data(self) -> bool:
        return not self.subjects.isdisjoint(self.function.data)

    @property
    def is_a_nudge(self) -> bool:
        return self.answer.name == _NUDGE

    @property
    def is_loose_entry(self) -> bool:
        """It is a pair of constants, and how the code uses it is not known."""
        return _ANYTHING.name in self.subjects


def constants_of(module: Node) -> dict[str, Node]:
    scope: dict[str, Node] = {}
    for step in own_steps(module, into_classes=True):
        if step.kind == "assign" and step.parts[1].kind != "function":
            scope |= bound(step.parts[0], resolved(step.parts[1], scope))
    return scope


def branches_in(module: Node, constants: Scope) -> list[Branch]:
    found = list(_free_entries(module))
    functions = list(functions_in(module))
    questions = {function.name: node for function, node in functions if function.name and _only_asks(node)}
    for function, node in functions:
        reader = _Reader(function, constants, questions, mutated_in(node.parts[1]))
        reader.read(node.parts[1], _opening_scope(function, node, constants), [()])
        found += reader.found
        found += (Branch(function, (), amount, False, amount.line) for amount in _nudges(node.parts[1]))
    return found


def _nudges(body: Node) -> Iterator[Node]:
    """A last `if` that moves the finished result by a constant, as in `if odd: total += 1` before `return total`."""
    match body.parts[-2:]:
        case [Node("if", [_, branch, Node(parts=())]) as last, Node("return", [result])]:
            steps = branch.parts if branch.kind == "block" else (branch,)
            moved = [step.parts[0] if step.kind == "return" else step for step in steps]
            match moved:
                case [Node("update" | "operator", [start, amount])] if start == result and is_number(amount.value):
                    yield Node("operator", (amount,), _NUDGE, line=last.line)


def _opening_scope(function: Function, node: Node, constants: Scope) -> dict[str, Node]:
    scope = {**constants, **{name: Node("input", name=name) for name in (*function.inputs, "self", "arguments")}}
    for name in outer_state(function, node):
        scope[name] = Node("state", (constants[name],) if name in constants else (), name)
    return scope


class _Reader:
    def __init__(self, function: Function, constants: Scope, questions: Scope, mutated: set[str]) -> None:
        self._function = function
        self._constants = constants
        self._questions = questions
        self._mutated = mutated
        self.found: list[Branch] = []

    def read(self, step: Node, scope: dict[str, Node], ways: list[Way]) -> list[Way]:
        """Gives the ways on to the next step: none after a `return`."""
        if step.kind == "block":
            for part in step.parts:
                ways = self.read(part, scope, ways)
            return ways
        if step.kind == "if":
            return self._read_if(step, scope, ways)
        if step.kind == "loop":
            self._read_loop(step, scope, ways)
        elif step.kind == "raise":
            self._answer(step, ways, True, step.line)
        elif step.kind in ("return", "assign", "call", "update"):
            self._read_simple(step, scope, ways)
        return [] if step.kind in ("return", "raise") else ways

    def _read_simple(self, step: Node, scope: dict[str, Node], ways: list[Way]) -> None:
        value = self._resolved(step.parts[-1] if step.kind in ("return", "assign") else step, scope)
        if step.kind != "assign" or not (conditions.is_plain(value) or value.name == "len"):
            self._use(value)
        if step.kind == "call":
            for argument in value.parts[1:]:
                self._answer(argument, ways, False, step.line)
        else:
            self._answer(value, ways, step.kind == "return", step.line)
        if step.kind == "assign":
            for name, known in bound(step.parts[0], value).items():
                if scope.get(name, UNKNOWN).kind != "state":
                    scope[name] = UNKNOWN if name in self._mutated and known.is_fixed else known
        elif step.kind == "update":
            self._forget(step, scope)

    def _read_loop(self, step: Node, scope: dict[str, Node], ways: list[Way]) -> None:
        target, items, body = step.parts
        items = self._resolved(items, scope)
        self._use(items)
        self._forget(step, scope)
        for known in [bound(target, row) for row in searched_rows(items, body)] or [{}]:
            self.read(body, scope | known, ways)

    def _read_if(self, step: Node, scope: dict[str, Node], ways: list[Way]) -> list[Way]:
        test = self._resolved(step.parts[0], scope)
        self._use(test, is_tested=True)
        taken = self.read(step.parts[1], dict(scope), conditions.together(ways, conditions.ways(test)))
        passed = self.read(step.parts[2], dict(scope), _otherwise(ways, test))
        self._forget(step, scope)
        return ways if taken and passed else taken or passed

    def _resolved(self, node: Node, scope: Scope) -> Node:
        """`self.TABLE` is the class's `TABLE`."""
        tables = {each.name for each in node.walk() if each.kind == "attribute" and each.name.isupper()}
        plain = without_owners(node, {name for name in tables if name in self._constants})
        return resolved(self._spelled_out(plain) if node.names("call") & self._questions.keys() else plain, scope)

    def _spelled_out(self, node: Node) -> Node:
        """A call of a helper that only asks a question is that question."""
        node = replace(node, parts=tuple(map(self._spelled_out, node.parts)))
        if node.kind != "call" or node.name not in self._questions:
            return node
        parameters, body, _ = self._questions[node.name].parts
        names = [each.name for each in parameters.parts if each.name not in ("self", "cls")]
        return resolved(_steps_of(body)[0].parts[0], dict(zip(names, node.parts[1:], strict=False)))

    def _forget(self, step: Node, scope: dict[str, Node]) -> None:
        """What a branch or a loop assigns is no longer known, though an input stays one."""
        for name in assigned_in(step):
            if scope.get(name, UNKNOWN).kind not in ("input", "state"):
                scope[name] = UNKNOWN

    def _answer(self, value: Node, ways: list[Way], is_returned: bool, line: int) -> None:
        if value.kind == "if":
            test, one, other = value.parts
            self._answer(one, conditions.together(ways, conditions.ways(test)), is_returned, line)
            self._answer(other, _otherwise(ways, test), is_returned, line)
        elif value.kind == "operator" and value.name in ("and", "or"):
            *tests, last = value.parts
            for part in value.parts:
                self._answer(part, ways, is_returned, line)
            if value.name == "and":
                self._answer(last, conditions.together(ways, *map(conditions.ways, tests)), is_returned, line)
        elif is_returned and (conditions.is_a_test(value) or value.name == "not"):
            for outcome in (True, False):
                exact = [way for way in conditions.ways(value, outcome) if way]
                self._answer(constant(outcome), conditions.together(ways, exact), True, line)
        elif entries := list(looked_up(value)):
            for way, entry in entries:
                self._answer(entry, conditions.together(ways, [way]), is_returned, entry.line or line)
        else:
            self.found += (Branch(self._function, way, value, is_returned, line) for way in ways if way or is_returned)

    def _use(self, node: Node, *, is_tested: bool = False) -> None:
        if is_tested and (conditions.is_plain(node) or node.name == "len"):
            return
        if node.kind == "input":
            self._function.data.add(node.name)
        keeps_testing = is_tested and node.kind in ("operator", "list") and node.name in ("and", "or", "not", "")
        is_lookup = any(looked_up(node))
        for place, part in enumerate(node.parts):
            is_key = (is_lookup and place == 1) or (node.kind == "if" and place == 0)
            self._use(part, is_tested=keeps_testing or is_key or conditions.is_a_test(node))


def _only_asks(function: Node) -> bool:
    steps = _steps_of(function.parts[1])
    if len(steps) != 1 or steps[0].kind != "return":
        return False
    return conditions.is_a_test(steps[0].parts[0]) or steps[0].parts[0].name in ("and", "or")


def _steps_of(body: Node) -> list[Node]:
    return [step for step in body.parts if step != NOTHING] if body.kind == "block" else [body]


def _otherwise(ways: list[Way], test: Node) -> list[Way]:
    return conditions.together(ways, conditions.ways(test, False))


def _free_entries(module: Node) -> Iterator[Branch]:
    for number, node in enumerate(module.walk()):
        for key, entry in pairs_in(node):
            if key.leaves and entry.leaves:
                clue = Clue("whole", _ANYTHING, key)
                yield Branch(Function("", str(number)), (clue,), entry, False, key.line or node.line)
