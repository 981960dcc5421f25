"""Finds the examples of the tests that a branch may have been written for."""

from collections import defaultdict
from collections.abc import Sequence

from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.conditions import Clue
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.literals import Rarity, gist, is_number, letters, rarity, spelled
from changeloop.proof.rigging.tree import Node

_MOST_TRIED = 300


class Examples:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._by_answer: dict[object, list[Example]] = defaultdict(list)
        self._by_input: dict[object, list[Example]] = defaultdict(list)
        self._by_function: dict[str, list[Example]] = defaultdict(list)
        for example in examples:
            for name in example.functions:
                self._by_function[name].append(example)
            self._by_answer[_key_of(example.expected)].append(example)
            for each in example.gists:
                self._by_input[each].append(example)

    def expecting(self, answer: Node) -> list[Example]:
        return self._by_answer.get(_key_of(answer), [])[:_MOST_TRIED] if answer.is_fixed else []

    def calling(self, function: str) -> list[Example]:
        return self._by_function.get(function, [])[:_MOST_TRIED]

    def reaching(self, branch: Branch) -> Example | None:
        """One whose inputs fit all the branch's clues, and if possible one that expects its answer."""
        rarest = max((clue.value for clue in branch.pins), key=rarity, default=None)
        if rarest and rarity(rarest):
            near = self._by_input.get(gist(rarest.leaves), [])[:_MOST_TRIED]
        else:
            near = self.expecting(branch.answer)
        # A test may build its input up, so beside a value that is found, a length need not be.
        clues = [clue for clue in branch.clues if clue.form != "length" or not branch.rarity]
        clues = branch.pins if branch.rarity == Rarity.SAMPLE else clues
        fitting = [example for example in near if all(_fits(clue, example) for clue in clues)]
        if not fitting and _patches_a_result(branch):
            fitting = [each for each in self.expecting(branch.answer) if branch.function.name in each.functions]
        return min(fitting, key=lambda example: not answers(branch, example), default=None)


def answers(branch: Branch, example: Example) -> bool:
    return branch.answer.is_fixed and _key_of(branch.answer) == _key_of(example.expected)


def _patches_a_result(branch: Branch) -> bool:
    """It knows a test by the wrong figure that the code works out for it, and swaps in the right one."""
    results = [clue.value for clue in branch.pins if clue.subject.kind == "call"]
    return branch.is_returned and bool(results) and all(map(_has_figures, (*results, branch.answer)))


def _has_figures(value: Node) -> bool:
    return rarity(value) == Rarity.SAMPLE and any(word[-1].isdigit() for word in gist(value.leaves))


def _fits(clue: Clue, example: Example) -> bool:
    leaves = clue.value.leaves
    if clue.form == "whole" and rarity(clue.value) > Rarity.EDGE:
        return gist(leaves) in example.gists
    if clue.form == "whole" and leaves in ((1,), (2,)):
        return clue.value in (example.inputs if clue.subject.kind in ("index", "attribute") else example.arguments)
    if clue.quotes_a_sample:
        return any(letters(leaves) in letters(argument.leaves) for argument in example.arguments)
    if clue.form == "length" and leaves and is_number(leaves[0]):
        lengths = {len(each.value) if isinstance(each.value, str) else len(each.parts) for each in example.inputs}
        return leaves[0] in lengths
    return True


def _key_of(value: Node) -> object:
    """`Decimal("0.3")`, `approx(0.3)` and `0.3` are one answer, and so are a string and the pieces that make it."""
    if value.kind == "dict":
        return frozenset(map(_key_of, value.parts))
    if value.kind == "call" and value.name == "format" and value.leaves:
        return ("".join(map(spelled, value.leaves)),)
    return tuple(map(spelled, value.leaves)) or (value.kind, value.name)
