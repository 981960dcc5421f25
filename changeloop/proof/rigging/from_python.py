"""Python's syntax tree, in the common form."""

import ast
from collections.abc import Callable, Iterable

from changeloop.proof.rigging.folding import call, operator
from changeloop.proof.rigging.tree import NOTHING, UNKNOWN, Node, constant
from changeloop.proof.syntax.python import parse_python

_OPERATORS: dict[type, str] = {
    ast.Eq: "==",
    ast.Is: "==",
    ast.NotEq: "!=",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.Add: "+",
    ast.Sub: "-",
    ast.USub: "-",
    ast.Mult: "*",
    ast.Pow: "**",
    ast.LShift: "<<",
}


def read(text: str, matters: Callable[[str], bool]) -> Node:
    """Without the functions whose text does not matter."""
    module = parse_python(text)
    if not module:
        return NOTHING
    lines = text.split("\n")
    for body in (module.body, *(step.body for step in module.body if isinstance(step, ast.ClassDef))):
        body[:] = [step for step in body if not (own := _function_text(step, lines)) or matters(own)]
    return _block(module.body)


def _function_text(step: ast.stmt, lines: list[str]) -> str:
    """A fixture counts as a constant."""
    if not isinstance(step, ast.FunctionDef | ast.AsyncFunctionDef):
        return ""
    first = min(node.lineno for node in (step, *step.decorator_list)) - 1
    return "" if "fixture" in lines[first] and step.decorator_list else "\n".join([*lines[first : step.end_lineno], ""])


def _block(statements: Iterable[ast.AST]) -> Node:
    return Node("block", tuple(map(_node, statements)))


def _list(items: Iterable[ast.AST | None]) -> Node:
    return Node("list", tuple(map(_node, items)))


def _node(source: ast.AST | None) -> Node:
    if source is None:
        return constant(None)
    node = _statement(source) if isinstance(source, ast.stmt) else _expression(source)
    return node.at(getattr(source, "lineno", 0))


def _statement(source: ast.stmt) -> Node:  # noqa: C901
    match source:
        case ast.FunctionDef(name, arguments, body, marks) | ast.AsyncFunctionDef(name, arguments, body, marks):
            return Node("function", (_parameters(arguments), _block(body), _list(marks)), name)
        case ast.ClassDef(name, _, _, body):
            return Node("class", (_block(body),), name)
        case ast.If(test, body, otherwise):
            return Node("if", (_node(test), _block(body), _block(otherwise)))
        case ast.Match(subject, cases):
            return _match(_node(subject), cases)
        case ast.For(target, items, body) | ast.AsyncFor(target, items, body):
            return Node("loop", (_node(target), _node(items), _block(body)))
        case ast.While(test, body):
            return Node("loop", (NOTHING, _node(test), _block(body)))
        case ast.With([ast.withitem(ast.Call(ast.Attribute(_, name) | ast.Name(name))), *_], body) if "aises" in name:
            expecting = Node("function", (NOTHING, _block(body), NOTHING))
            return Node("call", (NOTHING, expecting), "raises")
        case ast.Assign([_, _, *_] as targets, value):
            return Node(
                "block", tuple(Node("assign", _list([each, value]).parts, line=each.lineno) for each in targets)
            )
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            return Node("assign", (_node(target), _node(value)))
        case ast.AugAssign(target, _, value):
            return Node("update", (_node(target), _node(value)))
        case ast.Return(value) | ast.Expr(ast.Yield(value) | ast.YieldFrom(value)):
            return Node("return", (_node(value),))
        case ast.Raise():
            return Node("raise")
        case ast.Assert(test):
            return Node("assert", (_node(test),))
        case ast.Expr(ast.Constant()):  # a docstring
            return NOTHING
        case ast.Expr(value):
            return _node(value)
        case ast.Global(names) | ast.Nonlocal(names):
            return Node("block", tuple(Node("state", name=name) for name in names))
    return _block(ast.iter_child_nodes(source))


def _expression(source: ast.AST) -> Node:  # noqa: C901
    match source:
        case ast.Constant(bytes(value)):
            return constant(value.decode("latin-1"))
        case ast.Constant(str() | int() | float() | None as value):
            return constant(value)
        case ast.Name(name):
            return Node("name", name=name)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return _list(items)
        case ast.Dict(keys, values):
            return Node("dict", tuple(_list(pair) for pair in zip(keys, values, strict=True)))
        case ast.Call(ast.Name("dict"), [], keywords):
            return Node("dict", tuple(Node("list", (constant(each.arg), _node(each.value))) for each in keywords))
        case ast.Call(function, arguments, keywords):
            return _call(function, _list([*arguments, *(keyword.value for keyword in keywords)]).parts)
        case ast.Attribute(owner, name):
            return Node("attribute", (_node(owner),), name)
        case ast.Subscript(owner, key):
            return Node("index", (_node(owner), _node(key)))
        case ast.Compare(left, [sign], [right]) | ast.BinOp(left, sign, right):
            return operator(_OPERATORS.get(type(sign), "?"), _node(left), _node(right))
        case ast.Compare(left, _, others):
            return operator("<", _node(left), *map(_node, others))
        case ast.BoolOp(word, values):
            return operator(_OPERATORS[type(word)], *map(_node, values))
        case ast.UnaryOp(unary, operand):
            return operator(_OPERATORS.get(type(unary), "?"), _node(operand))
        case ast.IfExp(test, one, other):
            return Node("if", _list([test, one, other]).parts)
        case ast.Lambda(parameters, value):
            answer = Node("return", (_node(value),), line=value.lineno)
            return Node("function", (_parameters(parameters), answer, NOTHING))
        case ast.JoinedStr(pieces):
            return Node("call", (NOTHING, *map(_node, pieces)), "format")
        case ast.Await(value) | ast.Starred(value) | ast.FormattedValue(value) | ast.NamedExpr(_, value):
            return _node(value)
        case ast.ExceptHandler(_, _, body):
            return Node("if", (UNKNOWN, _block(body), NOTHING))
    return Node("unknown", _list(ast.iter_child_nodes(source)).parts)


def _call(function: ast.expr, arguments: tuple[Node, ...]) -> Node:
    match function:
        case ast.Name(name):
            return call(name, NOTHING, *arguments)
        case ast.Attribute(receiver, name):
            return call(name, _node(receiver), *arguments)
    return Node("call", (_node(function), *arguments))


def _parameters(arguments: ast.arguments) -> Node:
    """One whose default is a list or a dict is as good as a global."""
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = zip(reversed(positional), reversed(arguments.defaults), strict=False)
    shared = {each.arg for each, default in defaults if isinstance(default, ast.List | ast.Dict)}
    every = filter(None, [*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg])
    return Node("list", tuple(Node("name", name=each.arg) for each in every if each.arg not in shared))


def _match(subject: Node, cases: list[ast.match_case]) -> Node:
    branches = []
    for case in cases:
        test = _pattern(subject, case.pattern)
        if case.guard:
            test = operator("and", test, _node(case.guard))
        branches.append(Node("if", (test, _block(case.body), NOTHING), line=case.pattern.lineno))
    return Node("block", tuple(branches))


def _pattern(subject: Node, pattern: ast.pattern) -> Node:
    match pattern:
        case ast.MatchOr(patterns):
            return operator("or", *(_pattern(subject, each) for each in patterns))
        case ast.MatchAs(ast.pattern() as inner):
            return _pattern(subject, inner)
    return operator("==", subject, _pattern_value(pattern))


def _pattern_value(pattern: ast.pattern) -> Node:
    match pattern:
        case ast.MatchValue(value):
            return _node(value)
        case ast.MatchSingleton(singleton):
            return constant(singleton)
        case ast.MatchSequence(items) | ast.MatchClass(_, items):
            return Node("list", tuple(map(_pattern_value, items)))
        case ast.MatchMapping(keys, items):
            pairs = zip(map(_node, keys), map(_pattern_value, items), strict=True)
            return Node("dict", tuple(Node("list", pair) for pair in pairs))
    return UNKNOWN
