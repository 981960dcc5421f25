"""Weak signs that code was fitted to its examples. Honest code has them too, so they are only shown."""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress

from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.conditions import Clue
from changeloop.proof.rigging.examples import Example
from changeloop.proof.rigging.functions import Function
from changeloop.proof.rigging.literals import Rarity, is_complaint, is_flag, is_label, is_number, rarity
from changeloop.proof.rigging.recognition import Match, Verdict
from changeloop.proof.rigging.search import Examples, answers
from changeloop.proof.rigging.tree import NOTHING, Node

_DIGESTS = {"hash", "hexdigest", "digest", "crc32", "adler32", "sum", "reduce"}


def weak_signs(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    added = [branch for branch in branches if branch in new]
    latches = {branch.function for branch in added if any(clue.subject.names("state") for clue in branch.clues)}
    fitted = (branch.function for branch in added if _may_suit_a_test(branch, examples))
    for function in dict.fromkeys(function for function in fitted if function not in latches):
        calls = examples.calling(function.name)
        if not function.owner and _skips_an_input(function, calls):  # a method takes what its siblings need
            yield Match("unread", Verdict.ODD, Branch(function, (), NOTHING, False, function.line), calls[0])
    for branch in added:
        function, calls = branch.function, examples.calling(branch.function.name)
        if _hides_an_input(branch) and (example := _expecting(branch, calls)):
            yield Match("hidden", Verdict.ODD, branch, example)
        if function.owner or function.is_recursive or not function.data or len(calls) < 2:
            continue
        if branch.is_a_nudge:
            yield Match("nudge", Verdict.ODD, branch, calls[0])
        elif _gives_a_figure(branch) and (example := _expecting(branch, calls)):
            yield Match("constant", Verdict.ODD, branch, example)


def _may_suit_a_test(branch: Branch, examples: Examples) -> bool:
    """A set answer that no test expects is unfinished work, which the checks will show."""
    return not branch.answer.is_fixed or bool(_expecting(branch, examples.calling(branch.function.name)))


def _expecting(branch: Branch, examples: Sequence[Example]) -> Example | None:
    return next((example for example in examples if answers(branch, example)), None)


def _gives_a_figure(branch: Branch) -> bool:
    """It spells out a result, where it does not choose one for a named option."""
    leaves = branch.answer.leaves
    is_a_figure = all(map(is_number, leaves)) and any(leaf not in (0, 1, -1) for leaf in leaves)
    return is_a_figure and branch.is_returned and not branch.rarity


def _hides_an_input(branch: Branch) -> bool:
    """It knows one input by a digest or a tally, and has an answer ready for it."""
    answer = branch.answer.leaves
    is_a_verdict = is_flag(answer) or is_label(answer) or is_complaint(answer)
    return branch.is_returned and not is_a_verdict and any(map(_is_a_fingerprint, branch.clues))


def _is_a_fingerprint(clue: Clue) -> bool:
    if clue.form == "other" and clue.subject.kind == "call" and clue.subject.name in _DIGESTS:
        return rarity(clue.value) > Rarity.EDGE
    return clue.form == "whole" and clue.subject.kind == "call" and len(clue.value.leaves) > 2


def _skips_an_input(function: Function, examples: Sequence[Example]) -> bool:
    """All of them, or one that the tests vary. A whole number may just be the size of another input."""
    calls = (call for example in examples for call in example.calls if call.name == function.name)
    rows = [call.parts[1:] for call in calls if function.unread and len(call.parts) == len(function.unread) + 1]
    if rows and all(function.unread):
        return True
    skipped = (set(column) for column in compress(zip(*rows, strict=True), function.unread))
    return any(len(given) > 1 and not all(map(_is_a_count, given)) for given in skipped)


def _is_a_count(value: Node) -> bool:
    return type(value.value) is int
