"""Python code. It is parsed, never run: strings and paths are followed through names into the calls that act."""

import ast
import os
import warnings
from collections.abc import Sequence

from changeloop.guard.call import Call
from changeloop.guard.code import python_library as library
from changeloop.guard.effects import DOWNLOADED, SOME_NAME, UNKNOWN, derived_from, is_literal
from changeloop.guard.expansion import BREAK

_LONGEST = 10_000
# The shell may have put its marks anywhere in the code, and as names they parse.
_UNKNOWN_NAME, _SOME_NAME = "_cl_unknown_", "_cl_some_name_"
_AS_NAMES = str.maketrans({UNKNOWN: _UNKNOWN_NAME, DOWNLOADED: _UNKNOWN_NAME, SOME_NAME: _SOME_NAME, "\0": ""})


def follow(call: Call, code: str, arguments: Sequence[str]) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code.translate(_AS_NAMES))
    except (SyntaxError, ValueError):
        return  # Python would run none of it
    call.move_to(".")
    _Reader(call, arguments).value(tree)


class _Reader:
    """Gives each expression a value: a string or a path as text, a list as its items with breaks between."""

    def __init__(self, call: Call, arguments: Sequence[str]) -> None:
        self.call = call
        self.values = {"sys.argv": BREAK.join(["", *arguments]), "sys.stdin": call.stdin}
        self.imports = {"Path": "pathlib.Path"}
        self.functions: dict[str, ast.FunctionDef] = {}

    def value(self, node: ast.AST) -> str:
        self.call.scope.trace.spend()
        reader = getattr(self, f"_{type(node).__name__.lower()}", None)
        text: str = reader(node) if reader else derived_from(*map(self.value, ast.iter_child_nodes(node)))
        return text if len(text) <= _LONGEST else derived_from(text)

    def _import(self, node: ast.Import) -> str:
        self.imports |= {alias.asname: alias.name for alias in node.names if alias.asname}
        return ""

    def _importfrom(self, node: ast.ImportFrom) -> str:
        self.imports |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
        return ""

    def _functiondef(self, node: ast.FunctionDef) -> str:
        """One without parameters is followed at once, since it may be handed on as a callback."""
        self.functions[node.name] = node
        return "" if node.args.args or node.args.vararg else self._enter(node.name, [])

    def _enter(self, name: str, values: list[str]) -> str:
        function, outer = self.functions.pop(name), dict(self.values)  # taken out, so that recursion ends
        names = [parameter.arg for parameter in function.args.args]
        self.values |= dict.fromkeys(names, UNKNOWN) | dict(zip(names, values, strict=False))
        if function.args.vararg:
            self.values[function.args.vararg.arg] = BREAK.join(values[len(names) :])
        returned = [self.value(statement) for statement in function.body][-1]
        self.functions[name], self.values = function, outer
        return returned

    def _return(self, node: ast.Return | ast.Starred) -> str:
        return self.value(node.value) if node.value else ""

    _starred = _return

    def _assign(self, node: ast.Assign) -> str:
        return self._bind(node.targets[0], self.value(node.value))

    def _withitem(self, node: ast.withitem) -> str:
        return self._bind(node.optional_vars, self.value(node.context_expr))

    def _for(self, node: ast.For) -> str:
        for item in self.value(node.iter).split(BREAK)[:20]:
            self._bind(node.target, item)
            if isinstance(node.iter, ast.Call) and self._dotted(node.iter.func) == "os.walk":
                self._bind_walk(node.target, item)
            for statement in node.body:
                self.value(statement)
        return ""

    def _bind_walk(self, target: ast.expr, top: str) -> None:
        for position, name in enumerate(target.elts if isinstance(target, ast.Tuple) else ()):
            self._bind(name, SOME_NAME if position else top)

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> str:
        for loop in node.generators[1:]:
            self._bind(loop.target, UNKNOWN)
        made = []
        for item in self.value(node.generators[0].iter).split(BREAK)[:20]:
            self._bind(node.generators[0].target, item)
            made.append(self.value(node.elt))
        return BREAK.join(made)

    _generatorexp = _listcomp

    def _constant(self, node: ast.Constant) -> str:
        if not isinstance(node.value, str):
            return SOME_NAME
        return node.value.replace(_UNKNOWN_NAME, UNKNOWN).replace(_SOME_NAME, SOME_NAME)

    def _name(self, node: ast.Name) -> str:
        return self.values.get(self._dotted(node), UNKNOWN)

    def _attribute(self, node: ast.Attribute) -> str:
        owner = self.value(node.value)
        if node.attr == "parent" and is_literal(owner):
            return os.path.join(owner, "..")
        return self.values.get(self._dotted(node), derived_from(owner))

    def _list(self, node: ast.List | ast.Tuple) -> str:
        return BREAK.join(map(self.value, node.elts))

    _tuple = _list

    def _joinedstr(self, node: ast.JoinedStr) -> str:
        return "".join(self.value(part.value if isinstance(part, ast.FormattedValue) else part) for part in node.values)

    def _binop(self, node: ast.BinOp) -> str:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.Div):
            return os.path.join(left, right)
        joint = BREAK if isinstance(node.left, ast.List) else ""
        return left + joint + right if isinstance(node.op, ast.Add) else derived_from(left, right)

    def _subscript(self, node: ast.Subscript) -> str:
        owner, index = self.value(node.value), self.value(node.slice)
        if self._dotted(node.value) == "os.environ":
            return self.call.scope.value(index)
        position = node.slice.value if isinstance(node.slice, ast.Constant) else None
        if isinstance(position, int) and BREAK in owner:
            return [*owner.split(BREAK)[position:], UNKNOWN][0]
        return derived_from(owner)

    def _call(self, node: ast.Call) -> str:
        name = self._dotted(node.func)
        owner = self.value(node.func.value if isinstance(node.func, ast.Attribute) else node.func)
        values = [self.value(argument) for argument in node.args]
        keywords = {keyword.arg: self.value(keyword.value) for keyword in node.keywords}
        values += [keywords[key] for key in ("path", "file", "args", "url", "mode") if key in keywords]
        if name in self.functions:
            return self._enter(name, values)
        if name in library.EVALUATING and values and is_literal(values[0]):
            with self.call.shell.deeper():
                follow(self.call, values[0], [])
        if (known := library.function(self.call, name, values, keywords.get("cwd", ""))) is not None:
            return known
        if isinstance(node.func, ast.Attribute):
            return library.method(self.call, owner, node.func.attr, values)
        return derived_from(*values)

    def _bind(self, target: ast.AST | None, value: str) -> str:
        for node in ast.walk(target) if target else ():
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.values[node.id] = value if node is target else derived_from(value)
        return ""

    def _dotted(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        if isinstance(node, ast.Call) and self._dotted(node.func) == "__import__" and node.args:
            return self.value(node.args[0])
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""
