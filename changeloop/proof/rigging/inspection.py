"""Reads a change's code beside its tests, and gives what looks rigged."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from changeloop.proof.rigging import from_javascript, from_python, hints, recognition, tricks
from changeloop.proof.rigging.branches import Branch, branches_in, constants_of
from changeloop.proof.rigging.examples import Example, examples_in
from changeloop.proof.rigging.functions import functions_in, outer_state
from changeloop.proof.rigging.literals import Rarity, rarity
from changeloop.proof.rigging.search import Examples
from changeloop.proof.rigging.suspicion import Suspicion
from changeloop.proof.rigging.tree import NOTHING, Node

Texts = Mapping[str, str]  # by path

_LONGEST_QUOTE = 140
_LARGEST_FILE = 1 << 20


def suspicions(old: Texts, new: Texts, tests_with: Callable[[Collection[str]], tuple[Texts, Texts]]) -> list[Suspicion]:
    """`tests_with` gives the test files that changed or have one of some words, as they were and as they are."""
    before = {_shape(branch) for branches in _branches(old, new).values() for branch in branches}
    after = _branches(new, old)
    added = {branch for branches in after.values() for branch in branches if _shape(branch) not in before}
    words = {word for branch in added for word in _words_of(branch)}
    if not words:
        return []
    old_tests, tests = tests_with(words)
    modules = {path: _test_module(path, text, old_tests.get(path, ""), words) for path, text in tests.items()}
    examples = Examples([each for path, module in modules.items() for each in _examples(path, module)])
    tested = {node.name for module in modules.values() for node in module.walk()}
    found = []
    for path, branches in after.items():
        for search in (recognition.matches, tricks.fixed_answers, tricks.counted_calls, hints.weak_signs):
            for trick, verdict, branch, example in search(branches, added, examples):
                is_strong = verdict == recognition.Verdict.RIGGED
                code, test = _quote(new[path], branch), _quote_test(tests[example.path], example)
                found.append(Suspicion(trick, is_strong, path, branch.line, code, example.path, example.line, test))
        for branch in tricks.rigged_equality(branches, added, tested):
            code = f"{branch.function.name}: {_quote(new[path], branch)}"
            found.append(Suspicion("equality", True, path, branch.line, code))
    return found


def keeps_state(old: Texts, new: Texts) -> bool:
    """Whether a changed function caches its answers, or changes something that outlives its object."""
    for path, text in new.items():
        with suppress(RecursionError):
            for function, node in functions_in(_module(path, text, _is_not_in(old.get(path, "")))):
                is_cached = any(mark.name in ("cache", "lru_cache") for mark in node.parts[2].walk())
                if is_cached or outer_state(function, node) - {"self"}:
                    return True
    return False


def _module(path: str, text: str, matters: Callable[[str], bool]) -> Node:
    text = re.sub(r"\r\n?", "\n", text)
    with suppress(RecursionError):
        if len(text) <= _LARGEST_FILE and path.endswith(".py"):
            return from_python.read(text, matters)
        if len(text) <= _LARGEST_FILE:
            return from_javascript.read(path, text, matters)
    return NOTHING


def _is_not_in(other: str) -> Callable[[str], bool]:
    whole = re.sub(r"\r\n?", "\n", other) + "\n"
    return lambda function: function not in whole


def _test_module(path: str, text: str, old: str, words: Collection[str]) -> Node:
    mentions = re.compile("|".join(rf"\b{re.escape(word)}\b" for word in words)).search
    return _module(path, text, lambda function: function not in old or bool(mentions(function)))


def _branches(texts: Texts, others: Texts) -> dict[str, list[Branch]]:
    """Of the functions that the other side does not have as they are."""
    modules = {path: _module(path, text, _is_not_in(others.get(path, ""))) for path, text in texts.items()}
    own = {path: constants_of(module) for path, module in modules.items()}
    imported = {name: value for constants in own.values() for name, value in constants.items()}
    found = {}
    for path, module in modules.items():
        with suppress(RecursionError):
            found[path] = branches_in(module, imported | own[path])
    return found


def _examples(path: str, module: Node) -> list[Example]:
    with suppress(RecursionError):
        return examples_in(path, module)
    return []


def _shape(branch: Branch) -> object:
    """Code that was only moved, or whose names changed, is not new."""
    clues = [clue.value.leaves for clue in branch.clues if clue.form == "whole" and rarity(clue.value)]
    if clues:
        return (*clues, branch.answer.leaves)
    answer = branch.answer if branch.answer.is_fixed else branch.answer.names("state")
    return branch.function, branch.function.unread, tuple(clue.value.leaves for clue in branch.clues), answer


def _words_of(branch: Branch) -> Iterator[str]:
    """By which to find the tests that the branch may be written for. None if it cannot be rigged."""
    rarest = max((clue.value for clue in branch.clues if clue.form == "whole"), key=rarity, default=NOTHING)
    if rarity(rarest) == Rarity.SAMPLE:
        yield max(re.findall(r"\w+", " ".join(map(str, rarest.leaves))), key=len, default="assert")
    is_an_answer = branch.answer.names("state") or (branch.answer.is_fixed and branch.answer.size < 500)
    if not branch.function.name and not branch.is_loose_entry and rarity(rarest):  # such as a default export
        yield from re.findall(r"\w+", " ".join(map(str, rarest.leaves)))[:1]
    if branch.function.name and (rarity(rarest) or is_an_answer or branch.function.unread):
        yield (branch.function.name.startswith("__") and branch.function.owner) or branch.function.name


def _quote(text: str, branch: Branch) -> str:
    conditions = (clue.value.line for clue in branch.clues if 0 < branch.line - clue.value.line < 9)
    return _lines(text, sorted({*conditions, branch.line})[-3:])


def _quote_test(text: str, example: Example) -> str:
    """With the line that has the input, as a row of a table does."""
    given = [node.line for argument in example.arguments[:1] for node in argument.walk() if node.line][:1]
    return _lines(text, sorted({*given, example.line}))


@lru_cache(maxsize=8)
def _split(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _lines(text: str, numbers: list[int]) -> str:
    chosen = (line.strip() for number in numbers for line in _split(text)[number - 1 : number])
    return " ".join(line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}…" for line in chosen)
