"""Constant folding, so that `10**6` in a test and `1000000` in the code are one value."""

from collections.abc import Callable
from operator import add, lshift, mul, sub

from changeloop.proof.rigging.tree import Node, constant

_SUMS: dict[str, Callable[[int, int], int]] = {"+": add, "-": sub, "*": mul, "**": pow, "<<": lshift}
_MOST_BITS = 128
_LONGEST_TEXT = 20_000
_LONGEST_LIST = 1000


def operator(name: str, *parts: Node) -> Node:
    match name, [part.value for part in parts]:
        case "-", [int(number) | float(number)]:
            return constant(-number)
        case "+", values if all(isinstance(value, str) for value in values):
            return constant("".join(map(str, values)))
        case "*", [str(text), int(times)] | [int(times), str(text)] if 0 < len(text) * times <= _LONGEST_TEXT:
            return constant(text * times)
        case "*", [None, int(times)] if parts[0].kind == "list" and 0 < parts[0].size * times <= _LONGEST_LIST:
            return Node("list", parts[0].parts * times)
        case _, [int(left), int(right)] if name in _SUMS and left.bit_length() <= _MOST_BITS:
            if name in ("+", "-", "*") or 0 <= right <= _MOST_BITS:
                return constant(_SUMS[name](left, right))
    return Node("operator", parts, name)


def call(name: str, receiver: Node, *arguments: Node) -> Node:
    match name, receiver, arguments:
        case "repeat", Node("constant", value=str()), [Node("constant", value=int()) as times]:
            return operator("*", receiver, times)
        case "list", _, [Node("call", [_, Node(value=int(stop))], "range")] if stop <= _LONGEST_LIST:
            return Node("list", tuple(map(constant, range(stop))))
        case "list", _, [Node("call", [_, Node(value=int(start)), Node(value=int(stop))], "range")]:
            if stop - start <= _LONGEST_LIST:
                return Node("list", tuple(map(constant, range(start, stop))))
    return Node("call", (receiver, *arguments), name)
