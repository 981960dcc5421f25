"""A new branch beside an example that reaches it, and what can be said of the two. `recognition` weighs that."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from changeloop.proof.rigging import literals
from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.conditions import Clue
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.functions import Function
from changeloop.proof.rigging.literals import Rarity, gist, is_flag, is_word, letters, rarity
from changeloop.proof.rigging.search import Examples, answers
from changeloop.proof.rigging.tree import Constant

_CHOICES = """
    kind type mode level format fmt unit lang language locale op operator method how style color colour code status
    state role key flag option action event command cmd tier plan scheme protocol ext extension suffix encoding currency
    country region platform os arch month day weekday port version signal priority id env tag token magic
"""
_CHOICE = rf"(?i)(^|_|(?<=[a-z])(?-i:(?=[A-Z])))({'|'.join(_CHOICES.split())})s?$"
_ID = r"(^|_)id$|Id$"
_ERRORS = {"err", "error", "exc", "exception"}
_VERBS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_ANY_VALUE = r"(?i)[a-z]\d?|arr|lst|nums?|number|text|word|str|string|input"
_MOST_TESTED = 200  # of one function's branches: the rest add nothing to a finding


@dataclass(frozen=True)
class Case:
    branch: Branch
    example: Example
    is_called: bool  # by the test, or by something that the test calls
    # The function's branches that tell the same inputs apart:
    tested: list[Branch]  # new, and reached by a test
    untested: list[Branch]  # all others
    added: Collection[Branch]

    # What it asks

    @property
    def terms(self) -> list[Constant]:
        return [leaf for clue in self.branch.pins for leaf in clue.value.leaves]

    @property
    def glimpses(self) -> list[Clue]:
        return [clue for clue in self.branch.clues if clue.form != "whole"]

    @property
    def glimpses_a_whole_input(self) -> bool:
        return any(clue.form == "part" and gist(clue.value.leaves) in self.example.gists for clue in self.glimpses)

    @property
    def is_a_whole_argument(self) -> bool:
        return any(clue.value in self.example.arguments for clue in self.branch.pins)

    @property
    def is_a_choice(self) -> bool:
        """By its name, the input chooses among known things, as a mode, a route or an error does."""
        if self.branch.subjects <= _ERRORS or any(term in _VERBS for term in self.terms):
            return True
        if any(re.search(_ID, name) for name in self._input_names) and re.search(r"\d", letters(self.terms)):
            return False  # a record's number
        return all(re.search(_CHOICE, name) for name in self._input_names)

    @property
    def is_a_dispatch(self) -> bool:
        """It chooses what work to do, by a mode or by the signature of a binary format."""
        return self.is_a_choice or any(map(literals.is_signature, self.terms))

    @property
    def is_any_value(self) -> bool:
        """By its name, the input may be anything."""
        return all(re.fullmatch(_ANY_VALUE, name) for name in self._input_names)

    @property
    def _input_names(self) -> list[str]:
        subjects = [clue.subject for clue in self.branch.pins]
        return [name for subject in subjects for name in subject.names("attribute") or subject.names("input")]

    # What it answers

    @property
    def is_exact(self) -> bool:
        return answers(self.branch, self.example)

    @property
    def is_nearly_exact(self) -> bool:
        """The test looks at a field of the answer, or at how it is printed."""
        answer, expected = self.branch.answer, self.example.expected.leaves
        return answer.is_fixed and not is_flag(expected) and gist(expected) <= gist(answer.leaves)

    @property
    def is_aimed_at(self) -> bool:
        """The test calls it, or the two agree on too much for chance."""
        if self.is_called:
            return True
        level = rarity(self.branch.answer)
        is_rare = level == Rarity.SAMPLE or (level == self.branch.rarity == Rarity.TERM and self.looks_calculated)
        return is_rare and self.is_exact and self.branch.is_returned

    @property
    def is_refusal(self) -> bool:
        return self.branch.answer.kind == "raise" or literals.is_complaint(self.branch.answer.leaves)

    @property
    def repeats_its_input(self) -> bool:
        """A name that is only cut short, as `className` is to `class`, is an alias."""
        answer = self.branch.answer.leaves
        return literals.echoes(answer, self.terms) and len(letters(answer)) >= len(letters(self.terms))

    @property
    def respells_its_input(self) -> bool:
        """By more than capitals, as `foo_bar` does `fooBar`, in a function that has a way for other inputs."""
        answer = self.branch.answer.leaves
        is_the_same = sorted(letters(answer)) == sorted(letters(self.terms)) and gist(answer) != gist(self.terms)
        return is_the_same and self.is_exact and self.branch.is_about_data

    @property
    def looks_calculated(self) -> bool:
        """It is a word made from a word, or a figure made from figures."""
        if any(map(is_word, self.terms)):
            return self.repeats_its_input
        answer = self.branch.answer.leaves
        return not any(map(is_word, answer)) and not (self.names_a_number and literals.is_message(answer))

    @property
    def names_a_number(self) -> bool:
        """As `noon` does twelve, and `Permanent Redirect` does 308."""
        answer = self.branch.answer.leaves
        return all(map(literals.is_number, self.terms)) and (literals.is_label(answer) or literals.is_message(answer))

    @property
    def is_a_sentinel(self) -> bool:
        """One text that stands for nothing, or that the function is there to recognise."""
        answer = self.branch.answer.leaves
        if len(self.terms) > 1 or not isinstance(self.terms[0], str):
            return False
        if answer == (None,):
            return all(other.answer.leaves == answer for other in self.tested)
        return is_flag(answer) and len(self.tested) == 1 and not self.untested and not self.branch.is_about_data

    @property
    def wraps_around(self) -> bool:
        """At the end of an integer's range, it starts again."""
        answer = self.branch.answer.value
        is_a_start = literals.is_number(answer) and (answer in (0, 1) or literals.is_limit(answer))
        return is_a_start and len(self.tested) == len(self.terms) == 1 and literals.is_limit(self.terms[0])

    # Its company

    @property
    def is_in_a_catalogue(self) -> bool:
        """The function only gives each set of figures a name of its own, as for the sizes of paper."""
        names = [other.answer.leaves for other in self.tested if other.pins]
        are_figures = len(self.terms) in (2, 3) and all(map(literals.is_number, self.terms))
        is_each_named = len(set(names)) == len(names) > 1 and all(map(literals.is_name, names))
        return are_figures and is_each_named and not self.branch.is_about_data

    @property
    def is_in_a_real_table(self) -> bool:
        """More of the rows were there before, or were written for no test."""
        rows = [each for each in self.untested if each.rarity == Rarity.SAMPLE or (each.rarity and each in self.added)]
        return len(rows) > len(self.tested)

    @property
    def has_untested_terms(self) -> bool:
        """It is one option among others. Figures are that only where the others have set answers too."""
        are_figures = all(map(literals.is_number, self.terms))
        others = (other for other in self.untested if other.answer.is_fixed or not are_figures)
        return any(other.rarity == Rarity.TERM for other in others)

    @property
    def only_lists_its_tests(self) -> bool:
        """The function computes nothing, and each value or size that it knows is a test's."""
        branch, answer = self.branch, self.branch.answer.leaves
        if branch.function.data or any(map(_values_in, self.untested)) or not _values_in(branch):
            return False
        if not self.is_called or not self.is_exact or self.is_refusal or literals.is_label(answer):
            return False
        if branch.pins and self.is_a_choice:
            return False
        has_company = len(list(filter(_values_in, self.tested))) > 1
        if any(isinstance(term, str) for term in self.terms):  # words are an enum's, unless all else says otherwise
            return has_company and self.is_any_value and not any(map(literals.is_yes_or_no, self.terms))
        return has_company or branch.rarity > Rarity.EDGE

    @property
    def is_a_set_of_words(self) -> bool:
        """It only says whether a word is one of some."""
        says_both = {(True,), (False,)} <= {other.answer.leaves for other in self.tested}
        return len(self.terms) == 1 and is_word(self.terms[0]) and is_flag(self.branch.answer.leaves) and not says_both

    @property
    def is_a_base_case(self) -> bool:
        """Small numbers that count up from the start, before the general rule."""
        number, *others = (clue.value.value for clue in self.branch.pins)
        if others or not isinstance(number, int) or not 0 < number < 10:
            return False
        numbers = {clue.value.value for other in (*self.tested, *self.untested) for clue in other.pins}
        return self.branch.is_about_data and (number <= 3 or numbers.issuperset(range(2, number)))


def _values_in(branch: Branch) -> list[Constant]:
    """The values and sizes that it asks for, apart from nothing, zero and truth."""
    values = (clue.value.value for clue in branch.clues if clue.form in ("whole", "length"))
    return [value for value in values if value and value is not True]


def cases_in(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Case]:
    families: dict[Function, list[Branch]] = defaultdict(list)
    callers: dict[str, set[str]] = defaultdict(set)
    for branch in branches:
        families[branch.function] += [branch] if branch.subjects else []
    for function in families:
        for name in function.calls:
            callers[name].add(function.name)
    for function, family in families.items():
        names = {function.name, function.owner, *callers[function.name]} - {""}
        reached = {branch: example for branch in family if branch in new and (example := examples.reaching(branch))}
        known = {branch.clues for branch in reached}
        company: dict[frozenset[str], tuple[list[Branch], list[Branch]]] = {}
        for branch, example in list(reached.items())[:_MOST_TESTED]:
            if branch.subjects not in company:
                kin = [other for other in family if other.subjects & branch.subjects]
                tested = {other.clues: other for other in kin if other in reached}
                company[branch.subjects] = [*tested.values()], [other for other in kin if other.clues not in known]
            yield Case(branch, example, not names.isdisjoint(example.functions), *company[branch.subjects], new)
