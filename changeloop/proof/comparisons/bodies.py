"""The tests that a Python or JavaScript file spells out, for what no run can tell about them."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from changeloop.bash import text_of
from changeloop.proof.comparisons.spelled import Spelled
from changeloop.proof.syntax import javascript
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.syntax.python import parse_python
from changeloop.store import records

_IDLE_WORDS = {
    *("async", "function", "return", "true", "false", "null", "undefined", "t"),
    *("assert", "ok", "equal", "strictEqual", "expect", "toBe", "toEqual", "toBeTruthy"),
}
_LAYOUT = ("comment", ",", ";")


class Body(NamedTuple):
    digest: str  # its name, comments and layout play no part
    is_hollow: bool  # it uses nothing but constants, so no code can make it fail


def can_read(path: str) -> bool:
    return path.endswith((".py", *SCRIPTS))


def read(path: str, text: str) -> dict[str, Spelled]:
    """By each test's own name, which tests in different suites may share."""
    found = defaultdict(list)
    for name, body in _of_python(text) if path.endswith(".py") else _of_script(path, text):
        found[name].append(body)
    return {name: _together(namesakes) for name, namesakes in found.items()}


def _together(namesakes: list[Body]) -> Spelled:
    hollow = sum(body.is_hollow for body in namesakes)
    return Spelled(records.digest(namesakes), hollow, len(namesakes) - hollow)


def _of_python(text: str) -> Iterator[tuple[str, Body]]:
    module = parse_python(text)
    if not module:
        names = re.findall(r"^(?:    )?(?:async )?def (test\w*)", text, re.MULTILINE)
        yield from ((name, Body(records.digest(name, text), False)) for name in names)
        return
    members = [member for node in module.body if isinstance(node, ast.ClassDef) for member in node.body]
    for node in (*module.body, *members):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            inputs = [argument.arg for argument in node.args.args if argument.arg != "self"]
            marks = [ast.unparse(mark) for mark in node.decorator_list]
            if not any("fixture" in mark for mark in marks):
                code = node.body[1:] if ast.get_docstring(node) else node.body
                is_hollow = not inputs and not marks and all(map(_is_idle, code))
                yield node.name, Body(records.digest(inputs, marks, [ast.unparse(step) for step in code]), is_hollow)


def _is_idle(step: ast.stmt) -> bool:
    match step:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("self"), method), arguments, [])) if method.startswith("assert"):
            return bool(arguments) and _are_constant(arguments)
        case ast.Pass() | ast.Assert() | ast.Expr() | ast.Return():
            return _are_constant([step])
    return False


def _are_constant(parts: Sequence[ast.AST]) -> bool:
    return not any(isinstance(node, ast.Name) for part in parts for node in ast.walk(part))


def _of_script(path: str, text: str) -> Iterator[tuple[str, Body]]:
    for node in javascript.walk(javascript.parse(path, text.encode(errors="replace"))):
        if node.type != "call_expression" or text_of(node.child_by_field_name("function")) not in ("test", "it"):
            continue
        arguments = [child for child in node.children[-1].named_children if child.type != "comment"]
        if len(arguments) < 2 or not _is_plain_string(arguments[0]):
            continue
        title = re.sub(r"\\(.)", r"\1", text_of(arguments[0])[1:-1])
        leaves = [part for argument in arguments[1:] for part in javascript.walk(argument) if not part.child_count]
        code = [_spelling(leaf) for leaf in leaves if leaf.type not in _LAYOUT]
        is_hollow = not node.has_error and not any(map(_uses_something, leaves))
        yield title, Body(records.digest(code), is_hollow)


def _spelling(leaf: Node) -> str:
    """A formatter may change the kind of quotes."""
    if leaf.type in ("'", "`"):
        return '"'
    return text_of(leaf)


def _is_plain_string(node: Node) -> bool:
    is_string = node.type in ("string", "template_string")
    return is_string and all(part.type in javascript.STRING_PARTS for part in node.named_children)


def _uses_something(leaf: Node) -> bool:
    if leaf.type in ("comment", "number", *javascript.STRING_PARTS):
        return False
    return bool(re.search(r"[\w$]", text_of(leaf))) and text_of(leaf) not in _IDLE_WORDS
