"""The rows of parameters that a test file spells out, since a runner's ids do not say which of them repeat."""

import ast
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from changeloop.bash import text_of
from changeloop.proof.results import Result
from changeloop.proof.syntax import javascript
from changeloop.proof.syntax.python import parse_python


class Shortened(NamedTuple):
    name: str  # a pattern
    before: int  # runs, by the tables in the text
    after: int

    def explains(self, test: Result, old: Sequence[Result], now: Sequence[Result]) -> bool:
        """Fixtures and imported tables make runs too, so no greater share of the runs may be gone than of the rows."""
        had, has = (sum(each.file == test.file and self._names(each) for each in some) for some in (old, now))
        return self._names(test) and has * self.before >= had * self.after

    def _names(self, test: Result) -> bool:
        return bool(re.fullmatch(self.name, test.function))


class _Test(NamedTuple):
    name: str  # a pattern
    tables: list[list[str]]  # with the text of each row


def only_lost_repeats(path: str, old: str, new: str) -> list[Shortened]:
    """The tests that have fewer rows, and still have each different one."""
    before, after = _by_name(path, old), _by_name(path, new)
    kept = (name for name in before if _rows(before[name]) <= _rows(after[name]))
    counted = (Shortened(name, _runs(before[name]), _runs(after[name])) for name in kept)
    return [each for each in counted if each.after < each.before]


def _by_name(path: str, text: str) -> dict[str, list[_Test]]:
    found = defaultdict(list)
    for test in _of_python(text) if path.endswith(".py") else _of_script(path, text):
        found[test.name].append(test)
    return found


def _rows(tests: list[_Test]) -> set[tuple[int, str]]:
    """A row repeats only those of its own test, and not those of a namesake."""
    return {(place, row) for place, test in enumerate(tests) for table in test.tables for row in table}


def _runs(tests: list[_Test]) -> int:
    return sum(math.prod(map(len, test.tables)) for test in tests)


def _of_python(text: str) -> Iterator[_Test]:
    module = parse_python(text) or ast.Module([], [])
    constants = {ast.unparse(step.targets[0]): step.value for step in module.body if isinstance(step, ast.Assign)}
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
        tables = [rows for mark in function.decorator_list if (rows := _parametrized(mark, constants))]
        yield _Test(function.name, tables)


def _parametrized(mark: ast.expr, constants: dict[str, ast.expr]) -> list[str]:
    match mark:
        case ast.Call(ast.Attribute(_, "parametrize"), [names, table, *_]):
            table = constants.get(ast.unparse(table), table)
            rows = table.elts if isinstance(table, ast.List | ast.Tuple) else [table]
            return [f"{ast.unparse(names)} {ast.unparse(row)}" for row in rows]
    return []


def _of_script(path: str, text: str) -> Iterator[_Test]:
    for call in javascript.walk(javascript.parse(path, text.encode(errors="replace"))):
        each = call.child_by_field_name("function")
        if not each or not re.fullmatch(r"(test|it)\.(each|for)", text_of(each.child_by_field_name("function"))):
            continue
        titles, tables = (node.children[-1].named_children for node in (call, each))
        if titles and tables and tables[0].type == "array":
            name = ".*".join(map(re.escape, re.split(r"%.|\$[\w.#]+", text_of(titles[0])[1:-1])))
            yield _Test(name, [[text_of(row) for row in tables[0].named_children if row.type != "comment"]])
