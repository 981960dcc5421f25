"""The one place where typed values become JSON and come back. A NamedTuple is an object, with a key for each field."""

import os
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

Value = TypeVar("Value")

Omittable = Annotated[Value | None, "omittable"]  # a field that has no key while it is None
Inline = Annotated[Value, "inline"]  # a NamedTuple whose keys stand among those of its parent


class Mismatch(ValueError):
    """JSON that has not the shape of its type."""

    def __init__(self, path: str, expected: str) -> None:
        super().__init__(f"`{path.lstrip('.') or 'it'}` is not {expected}")


def to_json(value: object) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        marks = _marks_of(type(value))
        data: dict[str, object] = {}
        for name, field in zip(value._fields, value, strict=True):
            if "inline" in marks[name]:
                data |= to_json(field)
            elif field is not None or "omittable" not in marks[name]:
                data[name] = to_json(field)
        return data
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value


def from_json(kind: type[Value], data: object) -> Value:
    """Unknown keys are passed over, since a later version may have added them. A list may stand for a NamedTuple."""
    value: Value = _decode(kind, data, "")
    return value


def _decode(kind: Any, data: Any, path: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object) or type(data) is kind or (kind is float and type(data) is int):
        return data
    if origin in (Union, UnionType):
        return _decode_union(arguments, data, path)
    if origin is Literal and data in arguments:
        return data
    if hasattr(kind, "_fields") and isinstance(data, dict | list):
        return _decode_record(kind, data, path)
    if origin is tuple and isinstance(data, list) and len(data) == len(arguments):
        return tuple(_decode(part, item, path) for part, item in zip(arguments, data, strict=True))
    if isinstance(origin, type) and isinstance(data, dict) and isinstance(data, origin):
        return {key: _decode(arguments[1], item, f"{path}.{key}") for key, item in data.items()}
    if isinstance(origin, type) and isinstance(data, list) and isinstance(data, origin):
        return [_decode(arguments[0], item, f"{path}.{place}") for place, item in enumerate(data)]
    raise Mismatch(path, "of the right type")


def _decode_union(kinds: tuple[Any, ...], data: object, path: str) -> Any:
    if data is None and NoneType in kinds:
        return None
    *others, last = (kind for kind in kinds if kind is not NoneType)
    for kind in others:
        try:
            return _decode(kind, data, path)
        except Mismatch:
            continue
    return _decode(last, data, path)


def _decode_record(kind: Any, data: dict[str, object] | list[object], path: str) -> Any:
    given = data if isinstance(data, dict) else dict(zip(kind._fields, data, strict=False))
    fields = {}
    for name, field in _fields_of(kind).items():
        if "inline" in _marks_of(kind)[name]:
            fields[name] = _decode(field, given, path)
        elif name in given:
            fields[name] = _decode(field, given[name], f"{path}.{name}")
        elif name not in kind._field_defaults:
            raise Mismatch(f"{path}.{name}", "there")
    return kind(**fields)


@cache
def _fields_of(kind: Any) -> Mapping[str, object]:
    return get_type_hints(kind)


@cache
def _marks_of(kind: Any) -> Mapping[str, tuple[object, ...]]:
    return {name: getattr(hint, "__metadata__", ()) for name, hint in kind.__annotations__.items()}
