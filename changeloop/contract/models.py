"""Pydantic models that are derived from NamedTuples, for validating a file and for JSON Schemas."""

import ast
import inspect
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import pairwise
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from pydantic import AfterValidator, BaseModel, Field, create_model

from changeloop.contract import fields

Rule = Callable[[Any], Any]  # checks a whole value, and gives it back

_NAMES_IN_FILES = {"copied": "copy", "options": "with"}
_NOT_IN_FILES = ("trusted", "read_from")


class Models:
    def __init__(self, base: type[BaseModel] = BaseModel, rules: Mapping[type, Rule] | None = None) -> None:
        """With rules, validating gives the NamedTuples themselves."""
        self._base = base
        self._rules = rules
        self._made: dict[type, type[BaseModel]] = {}

    def of(self, kind: Any) -> type[BaseModel]:
        if kind not in self._made:
            described = _descriptions(kind)
            members: dict[str, Any] = {
                name: (self.annotation(hint), _field(kind, name, described.get(name)))
                for name, hint in hints_of(kind).items()
            }
            self._made[kind] = create_model(kind.__name__, __base__=self._base, **members)
        return self._made[kind]

    def annotation(self, hint: Any) -> Any:
        origin, arguments = get_origin(hint), get_args(hint)
        if hasattr(hint, "_fields") and self._rules is not None:
            rule = self._rules.get(hint, lambda value: value)
            return Annotated[self.of(hint), AfterValidator(lambda model: rule(hint(**dict(model))))]
        if hasattr(hint, "_fields"):
            return self.of(hint)
        if origin is Annotated:
            return Annotated[(self.annotation(arguments[0]), *arguments[1:])]
        if origin in (None, Literal):
            return hint
        if origin in (Union, UnionType):
            return reduce(operator.or_, map(self.annotation, arguments))
        return origin[tuple(map(self.annotation, arguments))]


def hints_of(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind, localns=vars(fields), include_extras=True)
    return {name: hint for name, hint in hints.items() if name not in _NOT_IN_FILES}


def name_in_file(field: str) -> str:
    return _NAMES_IN_FILES.get(field, field)


def _field(kind: Any, name: str, description: str | None) -> Any:
    alias = _NAMES_IN_FILES.get(name) if kind.__module__.endswith("contract.schema") else None
    default = kind._field_defaults.get(name, ...)
    if hasattr(default, "_fields"):  # a schema would show it as a list
        return Field(default_factory=type(default), description=description)
    return Field(default, alias=alias, description=description)


def _descriptions(kind: type) -> dict[str, str]:
    """The string under each field, which Python itself does not keep."""
    source = inspect.getsource(inspect.getmodule(kind) or kind)
    start = source.index(f"\nclass {kind.__name__}(")
    [definition] = ast.parse(source[start:].partition("\n\n\n")[0]).body
    found = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
    return found
