"""The ways to break Python code, and what of it can change no result."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from changeloop.proof.mutation.mutant import Edit, Kind
from changeloop.proof.syntax.python import parse_python

_SWAPS: dict[type, tuple[Kind, bytes, bytes]] = {
    ast.Lt: ("boundary", b"<", b"<="),
    ast.LtE: ("boundary", b"<=", b"<"),
    ast.Gt: ("boundary", b">", b">="),
    ast.GtE: ("boundary", b">=", b">"),
    ast.Eq: ("condition", b"==", b"!="),
    ast.NotEq: ("condition", b"!=", b"=="),
    ast.And: ("condition", rb"\band\b", b"or"),
    ast.Or: ("condition", rb"\bor\b", b"and"),
    ast.Add: ("constant", rb"\+", b"-"),
    ast.Sub: ("constant", b"-", b"+"),
}
_ONLY_TELLS = r"(\w+\.)*_?(log|logger|logging|LOG|LOGGER)\.\w+\("
_FOR_TYPE_CHECKERS = r"(\w+\.)?(TYPE_CHECKING|overload)"


def edits(source: bytes) -> Iterator[Edit]:
    module = parse_python(source.decode(errors="replace"))
    reader = _Reader(source)
    waiting: list[ast.AST] = [_Behaviour().generic_visit(module)] if module else []
    while waiting:
        node = waiting.pop()
        if hasattr(node, "lineno"):
            yield from reader.edits_of(node)
        if not isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr | ast.pattern):
            waiting += ast.iter_child_nodes(node)


def behaviour(source: bytes) -> str | None:
    """Equal for two files that differ only in what no test can notice. None if it does not parse."""
    module = parse_python(source.decode(errors="replace"))
    return ast.dump(_Behaviour().generic_visit(module)) if module else None


class _Behaviour(ast.NodeTransformer):
    """Drops documentation, types, logging and imports. The code that uses an import stands for it."""

    def visit(self, node: ast.AST) -> ast.AST | None:
        match node:
            case ast.Expr(ast.Constant(value)) if ">>>" not in str(value):
                return None
            case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Assign([ast.Name("__all__" | "__version__")]):
                return None
            case ast.Expr(ast.Call() as call) if re.match(_ONLY_TELLS, ast.unparse(call)):
                return None
            case ast.If(test, _, []) | ast.FunctionDef(_, _, _, [test, *_]) if re.fullmatch(
                _FOR_TYPE_CHECKERS, ast.unparse(test)
            ):
                return None
            case ast.Call(ast.Name("cast") | ast.Attribute(ast.Name("t" | "typing"), "cast"), [_, value]):
                return self.visit(value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                node = ast.copy_location(ast.Assign([target], value), node)
            case ast.AnnAssign():
                node.annotation = ast.Name("")
            case ast.arg():
                node.annotation = None
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                node.returns = None
        return self.generic_visit(node)


class _Reader:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self._starts = [0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def edits_of(self, node: ast.AST) -> Iterator[Edit]:
        match node:
            case ast.Compare(left, [sign], [right]) | ast.BoolOp(sign, [left, right, *_]) if type(sign) in _SWAPS:
                yield from self._swapped(left, sign, right)
            case ast.BinOp(left, sign, right) if type(sign) in _SWAPS:
                yield from self._swapped(left, sign, right)
            case ast.If(test) | ast.IfExp(test):
                yield from (self._replacing(test, "condition", word) for word in (b"False", b"True"))
            case ast.Constant(bool(value)):
                yield self._replacing(node, "constant", str(not value).encode())
            case ast.Constant(int(value) | float(value)) if abs(value) < 1e15:
                yield self._replacing(node, "constant", str(value + 1).encode())
            case ast.Return(ast.expr() as value) if not isinstance(value, ast.Constant):
                yield self._replacing(value, "return", b"None")
            case ast.Return(ast.Constant(str(text)) as value) if text:
                yield self._replacing(value, "return", b'""')
            case ast.Expr(ast.Call() | ast.Await()) | ast.AugAssign() | ast.Raise() | ast.Break() | ast.Continue():
                yield self._replacing(node, "statement", b"pass")
            case ast.Assign([ast.Attribute() | ast.Subscript()]):
                yield self._replacing(node, "statement", b"pass")

    def _swapped(self, left: ast.AST, sign: ast.AST, right: ast.AST) -> Iterator[Edit]:
        kind, old, new = _SWAPS[type(sign)]
        between = re.compile(rb"#.*|(" + old + b")").finditer(self._source, self._span(left)[1], self._span(right)[0])
        yield from [Edit(kind, *match.span(), new) for match in between if match[1]][:1]

    def _replacing(self, node: ast.AST, kind: Kind, text: bytes) -> Edit:
        return Edit(kind, *self._span(node), text)

    def _span(self, node: ast.AST) -> tuple[int, int]:
        first, start, last, end = (
            getattr(node, name) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")
        )
        return self._starts[first - 1] + start, self._starts[last - 1] + end
