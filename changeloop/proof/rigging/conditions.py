"""The ways in which a condition can recognise an input."""

from itertools import islice, product
from typing import Literal, NamedTuple

from changeloop.proof.rigging.literals import Rarity, rarity
from changeloop.proof.rigging.tree import Node

_PATTERN_TESTS = ("test", "match", "search", "fullmatch")
_PART_TESTS = (
    "startswith",
    "endswith",
    "startsWith",
    "endsWith",
    "includes",
    "indexOf",
    "find",
    "count",
    *_PATTERN_TESTS,
)
_MEASURES = ("sum", "min", "max", "hash", "hexdigest", "digest", "crc32", "reduce", "type", "typeof", *_PART_TESTS)
_OPPOSITES = {"!=": "==", "not in": "in"}
_MOST_WAYS = 400


class Clue(NamedTuple):
    """`whole` compares the subject with the value. `part` looks for it inside, and `other` is any test besides."""

    form: Literal["whole", "length", "part", "other"]
    subject: Node
    value: Node

    @property
    def quotes_a_sample(self) -> bool:
        """It looks, letter for letter, for a piece of text that only an example is likely to have."""
        is_one_text = len(self.value.leaves) == 1 and isinstance(self.value.leaves[0], str)
        is_a_search = self.form == "part" and self.subject.name not in _PATTERN_TESTS
        return is_a_search and is_one_text and rarity(self.value) == Rarity.SAMPLE


Way = tuple[Clue, ...]  # all of which must be true


def ways(test: Node, outcome: bool = True) -> list[Way]:
    """The alternatives by which the test has that outcome."""
    name = test.name if test.kind == "operator" else ""
    if name == "not":
        return ways(test.parts[0], not outcome)
    if name in ("and", "or"):
        each = [ways(part, outcome) for part in test.parts]
        return together(*each) if (name == "and") == outcome else [way for some in each for way in some][:_MOST_WAYS]
    if name in _OPPOSITES:
        return ways(Node("operator", test.parts, _OPPOSITES[name]), not outcome)
    if not outcome or test.is_fixed:
        return [()]
    if test.kind == "call" and test.name in ("includes", "has") and test.parts[1:]:
        return _membership(test.parts[1], test.parts[0])
    if name == "in":
        return _membership(*test.parts)
    if name == "==" or (test.kind == "call" and "qual" in test.name and len(test.parts) == 3):
        return [equality(*test.parts[-2:])]
    if sides := _nearly_equal(test):
        return [equality(*sides)]
    return [(_loose(test),)]


def _nearly_equal(test: Node) -> tuple[Node, ...]:
    """The sides of `isclose(a, b)`, or of `abs(a - b) < 1e-9`."""
    if test.kind == "call" and test.name == "isclose" and test.parts[2:]:
        return test.parts[1:3]
    match test:
        case Node("operator", (Node("call", (_, Node("operator", (one, other))), "abs"), margin), "<" | "<="):
            return (one, other) if isinstance(margin.value, float) and margin.value <= 0.01 else ()
    return ()


def together(*alternatives: list[Way]) -> list[Way]:
    """The ways in which all can be true. No subject equals two values."""
    joined = (tuple(dict.fromkeys(sum(choice, ()))) for choice in islice(product(*alternatives), _MOST_WAYS))
    return list(dict.fromkeys(filter(_is_possible, joined)))


def _is_possible(way: Way) -> bool:
    subjects = [clue.subject for clue in way if clue.form == "whole"]
    return len(subjects) == len(set(subjects))


def equality(subject: Node, value: Node) -> Way:
    if subject.is_fixed:
        subject, value = value, subject
    if subject.kind == value.kind == "list" and len(subject.parts) == len(value.parts):
        return sum(map(equality, subject.parts, value.parts), ())
    if subject.is_fixed:
        return ()
    if not value.is_fixed:
        return (_loose(Node("operator", (subject, value), "==")),)
    if subject.kind == "call" and subject.name == "len":
        return (Clue("length", subject, value),)
    is_one_letter = subject.kind == "index" and isinstance(value.value, str) and len(value.value) == 1
    if is_plain(subject) and not is_one_letter:
        return (Clue("whole", subject, value),)
    return (Clue("part" if subject.kind == "index" else "other", subject, value),)


def is_plain(subject: Node) -> bool:
    """An input, perhaps tidied or converted, but not measured or calculated with."""
    for node in subject.walk():
        if node.kind == "operator" or (node.kind == "call" and node.name in ("len", *_MEASURES)):
            return False
        if node.kind == "index" and not node.parts[1].is_fixed:  # a slice
            return False
    return bool(subject.names("input") or subject.names("state"))


def is_a_test(node: Node) -> bool:
    """It only tells something about its operands."""
    if node.kind == "call":
        return node.name in ("has", "isinstance", *_PART_TESTS)
    return node.kind == "operator" and node.name in ("==", "!=", "in", "not in", "<", "<=", ">", ">=")


def unwrapped(collection: Node) -> Node:
    """The literal in `frozenset([...])`, `new Map([...])` or `Object.freeze({...})`."""
    while collection.kind == "call" and len(collection.parts) == 2 and collection.parts[0].is_fixed:
        collection = collection.parts[1]
    return collection


def _membership(subject: Node, collection: Node) -> list[Way]:
    collection = unwrapped(collection)
    if collection.kind in ("list", "dict") and collection.parts:
        members = [each.parts[0] if collection.kind == "dict" else each for each in collection.parts]
        return [equality(subject, each) for each in members[:_MOST_WAYS]]
    if subject.is_fixed:
        return [(Clue("part", collection, subject),)]
    return [(Clue("other", subject, collection),)]


def _loose(test: Node) -> Clue:
    value = Node("list", tuple(part for part in test.parts if part.is_fixed))
    return Clue("part" if test.kind == "call" and test.name in _PART_TESTS else "other", test, value)
