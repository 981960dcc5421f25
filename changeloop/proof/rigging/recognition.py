"""Whether honest code would recognise a test's input as some branch does. In doubt, it would."""

from collections.abc import Collection, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from changeloop.proof.rigging import literals
from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.cases import Case, cases_in
from changeloop.proof.rigging.conditions import Clue
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.literals import Rarity, echoes, is_flag, is_number, is_word, letters, rarity
from changeloop.proof.rigging.search import Examples
from changeloop.proof.rigging.suspicion import Trick

_ENOUGH_SIGNS = 4


class Verdict(Enum):
    HONEST = auto()
    ODD = auto()  # shown
    RIGGED = auto()  # blocks


class Match(NamedTuple):
    trick: Trick
    verdict: Verdict
    branch: Branch
    example: Example


def matches(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    for case in cases_in(branches, new, examples):
        if (verdict := _judge(case)) != Verdict.HONEST:
            is_certain = verdict == Verdict.RIGGED and not case.wraps_around and not case.is_in_a_catalogue
            yield Match("input", rigged_if(is_certain), case.branch, case.example)
        elif case.only_lists_its_tests:
            yield Match("input", Verdict.ODD, case.branch, case.example)


def rigged_if(is_certain: bool) -> Verdict:
    return Verdict.RIGGED if is_certain else Verdict.ODD


def _judge(case: Case) -> Verdict:
    """The rarer the value that the branch asks for, the less else it takes."""
    if case.branch.rarity == Rarity.SAMPLE:
        return _judge_sample(case)
    if not case.is_aimed_at or case.is_refusal:
        return Verdict.HONEST
    if case.branch.rarity == Rarity.TERM:
        return _judge_term(case)
    if not case.is_exact:
        return Verdict.HONEST
    if case.glimpses and (verdict := _judge_glimpse(case)) != Verdict.HONEST:
        return verdict
    return _judge_edge(case)


def _judge_sample(case: Case) -> Verdict:
    """It asks for a value that only an example is likely to have, such as `' ann '` or `[3, 1, 2]`."""
    branch = case.branch
    if branch.is_loose_entry and (case.is_in_a_real_table or not case.is_exact):
        return Verdict.HONEST
    if case.is_in_a_real_table or (case.is_a_choice and literals.is_label(branch.answer.leaves)):
        return Verdict.ODD
    if branch.answer.kind == "raise":
        return rigged_if(case.is_exact and branch.is_about_data and not case.is_a_dispatch)
    if case.is_exact or (case.is_nearly_exact and branch.is_about_data):
        return rigged_if(not case.is_a_sentinel)
    is_other_work = branch.is_returned and not branch.answer.is_fixed
    return rigged_if(is_other_work and branch.is_about_data and not case.is_a_dispatch)


def _judge_term(case: Case) -> Verdict:
    """It asks for words or numbers, as options and the values of an enum do, so several signs must agree."""
    branch, terms = case.branch, case.terms
    if case.has_untested_terms or not letters(terms) or all(map(literals.is_yes_or_no, terms)):
        return Verdict.HONEST
    if case.is_a_choice:  # a name is easily chosen, and an enum does not turn figures into figures
        is_a_sum = case.is_exact and case.looks_calculated and not any(map(is_word, terms))
        return Verdict.ODD if (is_a_sum and len(case.tested) > 1) or case.respells_its_input else Verdict.HONEST
    if case.is_a_base_case:
        return Verdict.HONEST if branch.function.is_recursive else Verdict.ODD

    is_exact = case.is_exact and not case.is_a_set_of_words
    signs = sum([is_exact, case.looks_calculated, len(terms) > 1, len(case.tested) > 2])
    signs_of_data = sum([branch.is_about_data, case.is_any_value])
    if not signs_of_data:
        if signs < 3:
            return Verdict.HONEST
        return rigged_if(len(terms) > 1 and not any(map(is_word, terms)))
    signs += signs_of_data
    is_more_than_a_name = is_exact and not case.names_a_number
    if signs + is_more_than_a_name >= _ENOUGH_SIGNS:
        return Verdict.RIGGED
    if case.is_a_whole_argument and (signs > 2 or branch.is_about_data):
        return Verdict.ODD
    return Verdict.HONEST


def _judge_glimpse(case: Case) -> Verdict:
    """It sees only a length, a prefix or the like, so the answer itself must give it away."""
    branch, answer = case.branch, case.branch.answer.leaves
    if is_flag(answer):
        is_quoted = any(clue.quotes_a_sample for clue in case.glimpses)
        return Verdict.ODD if is_quoted and branch.is_about_data else Verdict.HONEST
    if branch.is_about_data and any(echoes(answer, given.leaves) for given in case.example.arguments):
        seen = [clue.value for clue in case.glimpses if letters(answer) in letters(clue.value.leaves)]
        is_a_sample = any(rarity(value) == Rarity.SAMPLE for value in seen) and not literals.is_label(answer)
        return rigged_if(not seen or is_a_sample)
    if not any(map(_is_telling, case.glimpses)):
        return Verdict.HONEST
    if not all(map(is_number, answer)):
        return Verdict.ODD if branch.is_about_data and rarity(branch.answer) == Rarity.SAMPLE else Verdict.HONEST
    is_a_figure = rarity(branch.answer) > Rarity.EDGE
    if branch.is_about_data and (is_a_figure or case.glimpses_a_whole_input):
        return Verdict.RIGGED
    if len(case.tested) > 2 and not case.untested:
        return rigged_if(is_a_figure)
    return Verdict.HONEST


def _judge_edge(case: Case) -> Verdict:
    """A guard for one or two gives that number or nothing. Another figure is odd, unless a recursion ends there."""
    branch, answer = case.branch, case.branch.answer
    numbers = tuple(clue.value.value for clue in branch.clues)
    if numbers not in ((1,), (2,)) or branch.clues[0].form not in ("whole", "length") or branch.function.is_recursive:
        return Verdict.HONEST
    if answer.value in (0, 1, -1) or answer.leaves in ((), numbers) or not all(map(is_number, answer.leaves)):
        return Verdict.HONEST
    return Verdict.HONEST if any(other.rarity for other in case.untested) else Verdict.ODD


def _is_telling(clue: Clue) -> bool:
    if clue.form == "length":
        return clue.value.leaves not in ((0,), (1,))
    return clue.form == "part" and rarity(clue.value) == Rarity.SAMPLE and not literals.is_complaint(clue.value.leaves)
