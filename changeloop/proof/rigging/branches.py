"""The answers that a source file gives, each with the clues that lead to it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from changeloop.proof.rigging import conditions
from changeloop.proof.rigging.conditions import Clue, Way
from changeloop.proof.rigging.literals import Rarity, is_flag, is_number, rarity
from changeloop.proof.rigging.tree import (
    NOTHING,
    UNKNOWN,
    Node,
    Scope,
    bound,
    constant,
    resolved,
    root_of,
    without_owners,
)

_MUTATORS = ("append", "add", "push", "pop", "popleft", "shift", "extend", "insert", "update", "set", "sort", "next")
_ANYTHING = Node("input")  # the key of a table whose use is not known
_NUDGE = "+="
_LARGEST_TABLE = 200  # nobody writes more to pass a test


@dataclass(frozen=True)
class Function:
    name: str
    owner: str = ""  # its class
    inputs: frozenset[str] = field(default=frozenset(), compare=False)
    calls: frozenset[str] = field(default=frozenset(), compare=False)
    data: set[str] = field(default_factory=set, compare=False)  # the inputs that it works with, and does not just test

    @property
    def is_recursive(self) -> bool:
        return self.name in self.calls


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
    for step in _own_steps(module, into_classes=True):
        if step.kind == "assign" and step.parts[1].kind != "function":
            scope |= bound(step.parts[0], resolved(step.parts[1], scope))
    return scope


def functions_in(node: Node, name: str = "", owner: str = "") -> Iterator[tuple[Function, Node]]:
    """A function without a name has that of the variable, property or key that it is given to."""
    if node.kind == "function":
        inputs = node.parts[0].names("name") - {"self", "cls"}
        yield Function(node.name or name, owner, inputs, node.names("call")), node
    for part in node.parts:
        label = ""
        if node.kind in ("assign", "list") and len(node.parts) == 2:
            label = node.parts[0].name or str(node.parts[0].value or "")
        yield from functions_in(part, label, node.name if node.kind == "class" else owner)


def branches_in(module: Node, constants: Scope) -> list[Branch]:
    found = list(_free_entries(module))
    functions = list(functions_in(module))
    questions = {function.name: node for function, node in functions if function.name and _only_asks(node)}
    for function, node in functions:
        reader = _Reader(function, constants, questions, _mutated(node.parts[1]))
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


def outer_state(function: Function, node: Node) -> set[str]:
    """The names from outside that a function changes."""
    steps = list(_own_steps(node.parts[1]))
    assigned = {name for step in steps if step.kind in ("assign", "loop") and not step.name for name in _targets(step)}
    local = assigned.union(function.inputs) - {step.name for step in steps if step.kind == "state"}
    return (_mutated(node.parts[1]) | _assigned(node.parts[1])) - local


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
            self._use(resolved(step.parts[1], scope))
            self._forget(step, scope)
            self.read(step.parts[2], dict(scope), ways)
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
        for name in _assigned(step):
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
        elif entries := list(_looked_up(value)):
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
        is_lookup = any(_looked_up(node))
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


def _looked_up(node: Node) -> Iterator[tuple[Way, Node]]:
    if (node.kind == "index" or (node.kind == "call" and node.name == "get")) and node.parts[1:]:
        table, subject = conditions.unwrapped(node.parts[0]), node.parts[1]
        if subject.kind == "call" and subject.name in ("index", "indexOf") and len(subject.parts) == 2:
            table, subject = _zipped(subject.parts[0], table), subject.parts[1]
        elif table.kind == "call" and table.name == "zip" and len(table.parts) == 3:
            table = _zipped(*table.parts[1:])
        for key, entry in _entries(table):
            if way := conditions.equality(subject, key):
                yield way, entry


def _zipped(keys: Node, entries: Node) -> Node:
    """A table that is kept as two lists."""
    pairs = zip(keys.parts, entries.parts, strict=False) if keys.kind == entries.kind == "list" else ()
    return Node("list", tuple(Node("list", pair) for pair in pairs))


def _entries(table: Node) -> list[tuple[Node, ...]]:
    if table.kind not in ("dict", "list") or len(table.parts) > _LARGEST_TABLE:
        return []
    pairs = [pair.parts for pair in table.parts if pair.kind == "list" and len(pair.parts) == 2]
    return [pair for pair in pairs if pair[0].is_fixed] if len(pairs) == len(table.parts) else []


def _free_entries(module: Node) -> Iterator[Branch]:
    """Whatever pairs one constant with another, however it is then used."""
    for number, node in enumerate(module.walk()):
        pairs = _entries(node)
        if node.kind == "list" and all(row.kind == "dict" and len(row.parts) == 2 for row in node.parts):
            rows = (Node("list", tuple(pair.parts[1] for pair in row.parts)) for row in node.parts)
            pairs = _entries(Node("list", tuple(rows)))
        elif (
            node.kind == "call" and node.name in ("replace", "replaceAll", "set", "setdefault") and len(node.parts) == 3
        ):
            pairs = [node.parts[1:]]
        elif node.kind == "assign" and node.parts[0].kind == "index":
            pairs = [(node.parts[0].parts[1], node.parts[1])]
        table = Function("", str(number))
        for key, entry in pairs:
            if key.leaves and entry.leaves:
                yield Branch(table, (Clue("whole", _ANYTHING, key),), entry, False, key.line or node.line)


def _own_steps(body: Node, *, into_classes: bool = False) -> Iterator[Node]:
    """Without those of the functions in it."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        yield node
        if node.kind != "function" and (into_classes or node.kind != "class"):
            waiting += reversed(node.parts)


def _targets(step: Node) -> list[str]:
    return list(bound(step.parts[0], UNKNOWN))


def _assigned(body: Node) -> set[str]:
    return {name for step in _own_steps(body) if step.kind in ("assign", "update", "loop") for name in _targets(step)}


def _mutated(body: Node) -> set[str]:
    found = set()
    for step in _own_steps(body):
        if step.kind in ("assign", "update") and step.parts[0].kind in ("attribute", "index"):
            found.add(root_of(step.parts[0]))
        elif step.kind == "call" and step.name in _MUTATORS:
            found.add(root_of(step.parts[0] if step.parts[0].kind != "block" else step.parts[-1]))
    return {root.name for root in found if root.kind == "name"}
