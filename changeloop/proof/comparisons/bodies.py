"""The tests that a Python or JavaScript file spells out, for what no run can tell about them."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from changeloop.proof.comparisons import tokens
from changeloop.store import records

_IDLE_WORDS = {
    *("async", "function", "return", "true", "false", "null", "undefined", "t"),
    *("assert", "ok", "equal", "strictEqual", "expect", "toBe", "toEqual", "toBeTruthy"),
}


class Body(NamedTuple):
    digest: str  # its name, comments and layout play no part
    is_hollow: bool  # it uses nothing but constants, so no code can make it fail


def can_read(path: str) -> bool:
    return path.endswith((".py", *tokens.SCRIPTS))


def read(path: str, text: str) -> dict[str, Body]:
    """By each test's own name. Namesakes count as one."""
    found: dict[str, Body] = {}
    for name, body in _of_python(text) if path.endswith(".py") else _of_script(path, text):
        if other := found.get(name):
            body = Body(records.digest(other, body), other.is_hollow and body.is_hollow)
        found[name] = body
    return found


def parse_python(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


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
            parts: list[ast.AST] = [*arguments]
            return bool(parts) and _are_constant(parts)
        case ast.Pass() | ast.Assert() | ast.Expr() | ast.Return():
            return _are_constant([step])
    return False


def _are_constant(parts: list[ast.AST]) -> bool:
    return not any(isinstance(node, ast.Name) for part in parts for node in ast.walk(part))


def _of_script(path: str, text: str) -> Iterator[tuple[str, Body]]:
    pieces = list(tokens.split(path, text))
    for at, title in enumerate(pieces[2:], 2):
        is_test = pieces[at - 2][0] in ("test", "it") and pieces[at - 1][0] == "("
        is_method = at > 2 and pieces[at - 3][0] == "."  # such as a pattern's `test`
        if is_test and not is_method and title.lastgroup == "string" and "${" not in title[0]:
            call = _rest_of_call(pieces, at + 1)
            if call and call[0][0] == ",":
                plain = [p[0][1:-1] if p.lastgroup == "string" else p[0] for p in call if p[0] not in ",;"]
                is_hollow = not any(map(_uses_something, call))
                yield re.sub(r"\\(.)", r"\1", title[0][1:-1]), Body(records.digest(plain), is_hollow)


def _rest_of_call(pieces: list[re.Match[str]], start: int) -> list[re.Match[str]]:
    depth = 1
    for end in range(start, len(pieces)):
        depth += {"(": 1, ")": -1}.get(pieces[end][0], 0)
        if not depth:
            return pieces[start:end]
    return []


def _uses_something(piece: re.Match[str]) -> bool:
    if piece.lastgroup == "word":
        return piece[0] not in _IDLE_WORDS and not piece[0].isdigit()
    return "${" in piece[0]
