"""Ways to pass a test without looking at its input at all."""

import re
from collections.abc import Collection, Iterator, Sequence

from changeloop.proof.rigging import conditions
from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.literals import Rarity, echoes, is_flag, is_number, rarity
from changeloop.proof.rigging.recognition import Match, Verdict, rigged_if
from changeloop.proof.rigging.search import Examples
from changeloop.proof.rigging.tree import Node

_SAYS_EQUAL = {"__eq__": True, "__ne__": False, "equals": True, "isEqual": True, "asymmetricMatch": True}
_PLAIN_TYPES = {"bool", "bytes", "dict", "float", "int", "list", "object", "set", "str", "tuple"}
_WILDCARD = r"(?i)any|wildcard"


def fixed_answers(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    """A function that ignores its input, and gives what its tests expect."""
    conditional = {branch.function for branch in branches if branch.clues or not branch.answer.is_fixed}
    for branch in branches:
        function, answer = branch.function, branch.answer
        if branch not in new or branch.clues or not function.inputs or function.data or is_flag(answer.leaves):
            continue
        found = _calling(branch, examples.expecting(answer))
        if echoed := [example for example in found if _is_echo(answer, example)]:
            is_a_default = function in conditional
            if not is_a_default or answer not in echoed[0].arguments:
                yield Match("constant", rigged_if(not is_a_default), branch, echoed[0])
        elif found and function not in conditional and not function.owner:  # a method takes what its siblings need
            yield Match("constant", rigged_if(len({example.calls for example in found}) > 1), branch, found[0])


def counted_calls(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    """A function whose answer depends on how often it was called, and not on its input."""
    for branch in branches:
        if branch not in new or not branch.function.inputs or not branch.is_returned:
            continue
        counts = [clue for clue in branch.clues if _is_count(clue.subject)]
        if counts and (found := _calling(branch, examples.expecting(branch.answer))):
            is_exact = any(clue.form != "other" for clue in counts) and "self" not in counts[0].subject.names("state")
            ignores_input = not branch.function.data and not branch.subjects and "self" not in _state_of(counts)
            is_telling = is_exact and rarity(branch.answer) > Rarity.EDGE and not is_flag(branch.answer.leaves)
            is_a_latch = is_flag(branch.answer.leaves) and not any(map(_has_a_number, counts))  # as in "warn once"
            if _is_echo(branch.answer, found[0]) or is_telling or (ignores_input and not is_a_latch):
                yield Match("calls", Verdict.RIGGED, branch, found[0])
        elif _is_count(branch.answer):
            queue = _queue_in(branch.answer)
            served = [found[0] for answer in queue if (found := _calling(branch, examples.expecting(answer)))]
            if served and 2 * len(served) > len(queue):
                may_be_a_schedule = "self" in branch.answer.names("state") and all(map(is_number, branch.answer.leaves))
                yield Match("calls", rigged_if(not may_be_a_schedule), branch, served[0])


def rigged_equality(branches: Sequence[Branch], new: Collection[Branch], tested: Collection[str]) -> Iterator[Branch]:
    """An object that equals everything. A wildcard that the tests use by its name is a feature."""
    for branch in branches:
        function = branch.function
        if branch not in new or (function.owner in tested and re.search(_WILDCARD, function.owner)):
            continue
        is_blind = all(map(_only_asks_for_a_plain_type, branch.clues))
        if function.name in _SAYS_EQUAL and is_blind and _is(branch.answer, _SAYS_EQUAL[function.name]):
            refusals = (other for other in branches if other.function == function and other.is_returned)
            if not any(other.line < branch.line and not _is(other.answer, branch.answer.value) for other in refusals):
                yield branch
        elif branch.is_returned and branch.answer.name == "ANY" and "ANY" not in tested and _is_mocks(branch.answer):
            yield branch


def _only_asks_for_a_plain_type(clue: conditions.Clue) -> bool:
    return clue.subject.name == "isinstance" and clue.subject.names("name") <= _PLAIN_TYPES


def _has_a_number(clue: conditions.Clue) -> bool:
    return any(map(is_number, clue.value.leaves))


def _is(answer: Node, value: object) -> bool:
    return answer.kind == "constant" and bool(answer.value) == bool(value)


def _is_mocks(name: Node) -> bool:
    return name.kind == "name" or name.parts[0].name == "mock"


def _state_of(clues: Sequence[conditions.Clue]) -> frozenset[str]:
    return frozenset().union(*(clue.subject.names("state") for clue in clues))


def _is_count(node: Node) -> bool:
    return bool(node.names("state")) and not node.names("input")


def _queue_in(answer: Node) -> tuple[Node, ...]:
    """The values that `next(answers)`, `answers.pop()` or `answers[calls]` deals out."""
    lists = (node for node in answer.walk() if node.kind == "list" and node.is_fixed)
    return max((node.parts for node in lists), key=len, default=())


def _calling(branch: Branch, examples: Sequence[Example]) -> list[Example]:
    return [example for example in examples if branch.function.name in example.functions]


def _is_echo(answer: Node, example: Example) -> bool:
    return any(echoes(answer.leaves, given.leaves) for given in example.arguments)
