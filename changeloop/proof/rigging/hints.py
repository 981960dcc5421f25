"""Weak signs that a calculation was bent to fit its examples. Honest code has them too, so they are only shown."""

from collections.abc import Collection, Iterator, Sequence

from changeloop.proof.rigging.branches import Branch
from changeloop.proof.rigging.literals import is_number
from changeloop.proof.rigging.recognition import Match, Verdict
from changeloop.proof.rigging.search import Examples


def bent_results(branches: Sequence[Branch], new: Collection[Branch], examples: Examples) -> Iterator[Match]:
    for branch in branches:
        function = branch.function
        if branch not in new or function.owner or function.is_recursive or not function.data:
            continue
        calls = examples.calling(function.name)
        if len(calls) < 2:
            continue
        if branch.is_a_nudge:
            yield Match("nudge", Verdict.ODD, branch, calls[0])
        elif _gives_a_figure(branch) and (found := set(calls).intersection(examples.expecting(branch.answer))):
            yield Match("constant", Verdict.ODD, branch, min(found, key=calls.index))


def _gives_a_figure(branch: Branch) -> bool:
    """It spells out a result, where it does not choose one for a named option."""
    leaves = branch.answer.leaves
    is_a_figure = all(map(is_number, leaves)) and any(leaf not in (0, 1, -1) for leaf in leaves)
    return is_a_figure and branch.is_returned and not branch.rarity
