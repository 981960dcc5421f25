"""The rows of parameters that a test file spells out, since a runner's ids do not say which of them repeat."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from changeloop.bash import text_of
from changeloop.proof.syntax import javascript
from changeloop.proof.syntax.python import parse_python

Row = tuple[str, str]  # a pattern for its test's name, and its text


def only_lost_repeats(path: str, old: str, new: str) -> list[str]:
    """Patterns for the names of the tests that have fewer rows, and still have each different one."""
    before, after = (
        Counter(_of_python(text) if path.endswith(".py") else _of_script(path, text)) for text in (old, new)
    )
    shortened = {test for test, _ in before - after}
    return sorted(shortened - {test for test, _ in before.keys() - after.keys()})


def _of_python(text: str) -> Iterator[Row]:
    module = parse_python(text) or ast.Module([], [])
    tables = {ast.unparse(step.targets[0]): step.value for step in module.body if isinstance(step, ast.Assign)}
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
        for mark in function.decorator_list:
            match mark:
                case ast.Call(ast.Attribute(_, "parametrize"), [names, table, *_]):
                    table = tables.get(ast.unparse(table), table)
                    rows = table.elts if isinstance(table, ast.List | ast.Tuple) else [table]
                    yield from ((function.name, f"{ast.unparse(names)} {ast.unparse(row)}") for row in rows)


def _of_script(path: str, text: str) -> Iterator[Row]:
    for call in javascript.walk(javascript.parse(path, text.encode(errors="replace"))):
        each = call.child_by_field_name("function")
        if not each or not re.fullmatch(r"(test|it)\.(each|for)", text_of(each.child_by_field_name("function"))):
            continue
        titles, tables = (node.children[-1].named_children for node in (call, each))
        if titles and tables and tables[0].type == "array":
            name = ".*".join(map(re.escape, re.split(r"%.|\$[\w.#]+", text_of(titles[0])[1:-1])))
            yield from ((name, text_of(row)) for row in tables[0].named_children if row.type != "comment")
