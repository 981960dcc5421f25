"""Constant tables, and the ways in which code looks an input up in one."""

from collections.abc import Iterator

from changeloop.proof.rigging import conditions
from changeloop.proof.rigging.conditions import Way
from changeloop.proof.rigging.tree import Node

_LARGEST_TABLE = 200  # nobody writes more to pass a test
_MOST_SEARCHED = 40  # rows, for each of which the loop is read again


def looked_up(node: Node) -> Iterator[tuple[Way, Node]]:
    if (node.kind == "index" or (node.kind == "call" and node.name == "get")) and node.parts[1:]:
        table, subject = conditions.unwrapped(node.parts[0]), node.parts[1]
        for outer, row in looked_up(table):  # a table of tables
            inner = looked_up(Node("index", (row, subject)))
            yield from ((outer + way, entry) for way, entry in inner)
        if subject.kind == "call" and subject.name in ("index", "indexOf") and len(subject.parts) == 2:
            table, subject = _zipped(subject.parts[0], table), subject.parts[1]
        elif table.kind == "call" and table.name == "zip" and len(table.parts) == 3:
            table = _zipped(*table.parts[1:])
        for key, entry in _entries(table):
            if way := conditions.equality(subject, key):
                yield way, entry


def _zipped(keys: Node, entries: Node) -> Node:
    """A table that is kept as two lists."""
    pairs = zip(keys.parts, entries.parts, strict=False) if keys.kind == entries.kind == "list" else ()
    return Node("list", tuple(Node("list", pair) for pair in pairs))


def _entries(table: Node) -> list[tuple[Node, ...]]:
    if table.kind not in ("dict", "list") or len(table.parts) > _LARGEST_TABLE:
        return []
    pairs = [pair.parts for pair in table.parts if pair.kind == "list" and len(pair.parts) == 2]
    return [pair for pair in pairs if pair[0].is_fixed] if len(pairs) == len(table.parts) else []


def searched_rows(table: Node, body: Node) -> tuple[Node, ...]:
    """The rows of a table, if a loop with this body goes through it for one that equals something."""
    is_a_table = table.is_fixed and table.kind == "list" and all(row.kind in ("list", "dict") for row in table.parts)
    is_a_search = "==" in body.names("operator") and not body.names("loop")
    return table.parts if is_a_table and is_a_search and len(table.parts) <= _MOST_SEARCHED else ()


def pairs_in(node: Node) -> list[tuple[Node, ...]]:
    """Whatever pairs one value with another, however it is then used."""
    if node.kind == "list" and all(row.kind == "dict" and len(row.parts) == 2 for row in node.parts):
        rows = (Node("list", tuple(pair.parts[1] for pair in row.parts)) for row in node.parts)
        return _entries(Node("list", tuple(rows)))
    if node.kind == "call" and node.name in ("replace", "replaceAll", "set", "setdefault") and len(node.parts) == 3:
        return [node.parts[1:]]
    if node.kind == "assign" and node.parts[0].kind == "index":
        return [(node.parts[0].parts[1], node.parts[1])]
    return _entries(node)
