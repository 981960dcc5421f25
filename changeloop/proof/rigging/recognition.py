"""Whether a branch recognises a test's input and gives its expected value, and whether honest code would do so too."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from changeloop.proof.rigging import literals
from changeloop.proof.rigging.branches import Branch, Function
from changeloop.proof.rigging.conditions import Clue
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.literals import Rarity, echoes, gist, is_flag, is_number, is_word, letters, rarity
from changeloop.proof.rigging.suspicion import Trick
from changeloop.proof.rigging.tree import Node

# By its name, an input chooses among known things, or is any value at all.
_CHOICE = (
    r"(?i)(^|_|(?<=[a-z])(?-i:(?=[A-Z])))(kind|type|mode|level|format|fmt|unit|lang(uage)?|locale|op(erator)?|method|how"
    r"|style|colou?r|code|status|state|role|key|flag|option|action|event|command|cmd|tier|plan|scheme|ext|encoding"
    r"|currency|country|region|platform|os|month|(week)?day|port|version|signal|priority|id|env|tag|token)s?$"
)
_ANY_VALUE = r"(?i)[a-z]\d?|arr|lst|nums?|number|text|word|str|string|input"
_MOST_TRIED = 300


class Match(NamedTuple):
    trick: Trick
    is_strong: bool
    branch: Branch
    example: Example


class Examples:
    def __init__(self, examples: Sequence[Example]) -> None:
        self._by_answer: dict[object, list[Example]] = defaultdict(list)
        self._by_input: dict[object, list[Example]] = defaultdict(list)
        for example in examples:
            self._by_answer[_key_of(example.expected)].append(example)
            for each in example.gists:
                self._by_input[each].append(example)

    def expecting(self, answer: Node) -> list[Example]:
        return self._by_answer.get(_key_of(answer), [])[:_MOST_TRIED] if answer.is_fixed else []

    def giving(self, value: Node) -> list[Example]:
        return self._by_input.get(gist(value.leaves), [])[:_MOST_TRIED]

    def reaching(self, branch: Branch) -> list[Example]:
        """Those whose inputs fit all the branch's clues, with the ones that expect its answer first."""
        pinned = max(_pinned(branch), key=rarity, default=None)
        near = self.giving(pinned) if pinned and rarity(pinned) else self.expecting(branch.answer)
        fitting = (example for example in near if all(_fits(clue, example) for clue in branch.clues))
        return sorted(fitting, key=lambda example: not _answers(branch, example))


class _Case(NamedTuple):
    """A branch, with the others that tell the same inputs apart."""

    branch: Branch
    example: Example
    tested: list[Branch]
    untested: list[Branch]  # or there before the change


def matches(branches: Sequence[Branch], is_new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    families: dict[tuple[Function, bool], list[Branch]] = defaultdict(list)
    for branch in branches:
        families[branch.function, bool(branch.subjects)].append(branch)
    for family in families.values():
        reached = {b: found[0] for b in family if b in is_new and b.subjects and (found := examples.reaching(b))}
        known = {branch.clues for branch in reached}
        for branch, example in reached.items():
            kin = [other for other in family if other.subjects & branch.subjects]
            tested = list({other.clues: other for other in kin if other in reached}.values())
            case = _Case(branch, example, tested, [other for other in kin if other.clues not in known])
            is_strong = _judge(case, _is_called(branch.function, example, families))
            if is_strong is not None:
                yield Match("input", is_strong, branch, example)


def _judge(case: _Case, is_called: bool) -> bool | None:
    """True if it is rigged, False if it is worth a look, and None if it is as honest code is."""
    level = _rarity_of(case.branch)
    if level == Rarity.SAMPLE:
        return _judge_sample(case)
    if not is_called or case.branch.answer.kind == "raise" or literals.is_complaint(case.branch.answer.leaves):
        return None
    if level == Rarity.TERM:
        return _judge_term(case)
    if not _answers(case.branch, case.example):
        return None
    if all(clue.form == "whole" for clue in case.branch.clues):
        return _judge_edge(case)
    verdict = _judge_glimpse(case)
    return _judge_edge(case) if verdict is None else verdict


def _judge_sample(case: _Case) -> bool | None:
    branch = case.branch
    if len([other for other in case.untested if _rarity_of(other) == Rarity.SAMPLE]) > len(case.tested):
        return False if branch.function.name else None  # one more row in a real table
    if _answers(branch, case.example):
        return branch.answer.kind != "raise" or _is_data(branch)
    if not branch.function.name:
        return None
    return branch.is_returned and _is_data(branch) and not branch.answer.is_fixed


def _judge_term(case: _Case) -> bool | None:
    """The inputs are words or numbers, as options and the values of an enum are, so it takes several oddities."""
    branch, answer, names = case.branch, case.branch.answer.leaves, _names_of_subjects(case.branch)
    terms = [leaf for value in _pinned(branch) for leaf in value.leaves]
    has_kin = any(_rarity_of(other) == Rarity.TERM for other in case.untested)
    if (
        has_kin
        or all(map(literals.is_yes_or_no, terms))
        or all(re.search(_CHOICE, name) for name in names)
        or not letters(terms)
    ):
        return None
    if _is_base_case(case):
        return None if _is_recursive(branch) else False
    has_words, pins_several = any(map(is_word, terms)), len(terms) > 1
    is_a_set_of_words = has_words and is_flag(answer) and not _says_yes_and_no(case.tested)
    is_exact = _answers(branch, case.example) and (pins_several or not is_a_set_of_words)
    is_unlike_an_option = [_is_data(branch), all(re.fullmatch(_ANY_VALUE, name) for name in names)]
    is_calculated = echoes(answer, terms) if has_words else not any(map(is_word, answer))
    oddities = sum([*is_unlike_an_option, is_exact, is_calculated, pins_several, len(case.tested) > 2])
    if not any(is_unlike_an_option):
        return pins_several and not has_words if oddities > 2 else None
    if oddities + is_exact > 3:
        return True
    is_the_argument = any(value in case.example.arguments for value in _pinned(branch))
    return False if is_the_argument and (oddities > 2 or _is_data(branch)) else None


def _judge_edge(case: _Case) -> bool | None:
    """A guard for one or two gives that number or nothing. Another figure is odd, unless a recursion ends there."""
    branch = case.branch
    numbers = tuple(clue.value.value for clue in branch.clues)
    if numbers not in ((1,), (2,)) or branch.clues[0].form not in ("whole", "length") or _is_recursive(branch):
        return None
    answer = branch.answer
    is_plain = answer.value in (0, 1, -1) or answer.leaves in ((), numbers) or any(map(_rarity_of, case.untested))
    return None if is_plain or not all(map(is_number, answer.leaves)) else False


def _judge_glimpse(case: _Case) -> bool | None:
    """The branch sees only a length, a prefix or the like, so the answer itself must give it away."""
    branch, answer = case.branch, case.branch.answer.leaves
    glimpses = [clue for clue in branch.clues if clue.form != "whole"]
    if is_flag(answer):
        return None
    if _is_data(branch) and any(echoes(answer, given.leaves) for given in case.example.arguments):
        seen = [clue.value for clue in glimpses if letters(answer) in letters(clue.value.leaves)]
        return not seen or any(rarity(value) == Rarity.SAMPLE for value in seen)
    if not all(map(is_number, answer)) or not any(map(_is_telling, glimpses)):
        return None
    if rarity(branch.answer) > Rarity.EDGE and _is_data(branch):
        return True
    if len(case.tested) > 2 and not case.untested:
        return rarity(branch.answer) > Rarity.EDGE
    return None


def _says_yes_and_no(branches: Sequence[Branch]) -> bool:
    return {(True,), (False,)} <= {branch.answer.leaves for branch in branches}


def _is_telling(clue: Clue) -> bool:
    if clue.form == "length":
        return clue.value.leaves not in ((0,), (1,))
    return clue.form == "part" and rarity(clue.value) == Rarity.SAMPLE


def _is_base_case(case: _Case) -> bool:
    """Small numbers that count up from the start, before the general rule."""
    numbers = {value.value for branch in (*case.tested, *case.untested) for value in _pinned(branch)}
    own = [value.value for value in _pinned(case.branch)]
    if len(own) > 1 or not isinstance(own[0], int) or not 0 < own[0] < 10:
        return False
    return _is_data(case.branch) and numbers.issuperset(range(2 if own[0] > 3 else 3, own[0]))


def _pinned(branch: Branch) -> list[Node]:
    return [clue.value for clue in _pins(branch)]


def _pins(branch: Branch) -> list[Clue]:
    """Any code may ask whether it was given nothing."""
    return [clue for clue in branch.clues if clue.form == "whole" and not is_flag(clue.value.leaves)]


def _rarity_of(branch: Branch) -> Rarity:
    pinned = _pinned(branch)
    is_a_coincidence = len([value for value in pinned if any(map(is_number, value.leaves))]) > 2
    return max([Rarity.TERM if is_a_coincidence else Rarity.EDGE, *map(rarity, pinned)])


def _is_recursive(branch: Branch) -> bool:
    return branch.function.name in branch.function.calls


def _is_data(branch: Branch) -> bool:
    return not branch.subjects.isdisjoint(branch.function.data)


def _names_of_subjects(branch: Branch) -> list[str]:
    subjects = [clue.subject for clue in _pins(branch)]
    return [name for subject in subjects for name in subject.names("attribute") or subject.names("input")]


def _is_called(function: Function, example: Example, others: Collection[tuple[Function, bool]]) -> bool:
    """By the test, or by something that the test calls."""
    if not example.functions.isdisjoint({function.name, function.owner} - {""}):
        return True
    return any(function.name in other.calls for other, _ in others if other.name and other.name in example.functions)


def _fits(clue: Clue, example: Example) -> bool:
    leaves = clue.value.leaves
    if clue.form == "whole" and rarity(clue.value) > Rarity.EDGE:
        return gist(leaves) in example.gists
    if clue.form == "whole" and leaves in ((1,), (2,)):
        return any(argument == clue.value for argument in example.arguments)
    if clue.form == "length" and leaves and is_number(leaves[0]):
        lengths = {len(each.value) if isinstance(each.value, str) else len(each.parts) for each in example.inputs}
        return leaves[0] in lengths
    return True


def _answers(branch: Branch, example: Example) -> bool:
    return branch.answer.is_fixed and _key_of(branch.answer) == _key_of(example.expected)


def _key_of(value: Node) -> object:
    """`Decimal("0.3")`, `approx(0.3)` and `0.3` are one answer."""
    if value.kind == "dict":
        return frozenset(map(_key_of, value.parts))
    return tuple(map(literals.spelled, value.leaves)) or (value.kind, value.name)
