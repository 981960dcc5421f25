"""The switches in a change's `.openspec.yaml`, read by the rules of YAML 1.2 as OpenSpec reads them."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from changeloop.errors import Problem
from changeloop.openspec.text import decode

METADATA = ".openspec.yaml"
DEFAULT_SCHEMA = "spec-driven"
LARGEST = 64 * 1024

BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
NOT_A_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[0-9a-fA-F]+|0o[0-7]+"
    r"|[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
)
DATE = re.compile(r"\d{4}-\d\d-\d\d")
KEBAB = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


class Metadata(NamedTuple):
    schema: str = DEFAULT_SCHEMA
    switches: frozenset[str] = frozenset()  # those that are on
    faults: tuple[Problem, ...] = ()  # why switches that were asked for do not count
    asked: frozenset[str] = frozenset()

    def faults_of(self, switch: str) -> list[Problem]:
        return list(self.faults) if switch in self.asked else []


def read_metadata(file: str, content: bytes | None) -> Metadata:
    if content is None:
        return Metadata()
    text = decode(content[: LARGEST + 1])
    fields = _fields(file, text) if len(content) <= LARGEST else _too_large(file)
    if isinstance(fields, Problem):
        keys = re.findall(r"""^[ \t]*['"]?(\w+)['"]?[ \t]*:""", text, re.MULTILINE)
        return Metadata(faults=(fields,), asked=frozenset(keys))
    asked = frozenset(key for key, node in fields.items() if _boolean(node) is not False)
    faults = [
        Problem(file, node.start_mark.line + 1, f"{key} must be {EXPECTED[key][1]}", f"Correct or delete {key}.")
        for key, node in fields.items()
        if key in EXPECTED and not EXPECTED[key][0](node)
    ]
    if "schema" not in fields:
        message = "skip_specs and retire_capabilities count only beside a schema"
        faults.append(Problem(file, 1, message, f'Add the line "schema: {DEFAULT_SCHEMA}".'))
    if faults:
        return Metadata(faults=tuple(faults), asked=asked)
    return Metadata(_string(fields["schema"]), asked & {"skip_specs", "retire_capabilities"})


def _too_large(file: str) -> Problem:
    return Problem(file, 1, f"the file is past the limit of {LARGEST >> 10} KiB", "Move long text to the proposal.")


def _fields(file: str, text: str) -> "dict[str, yaml.Node] | Problem":
    """The top-level keys with their YAML nodes, which keep lines and leave `yes` and dates as written."""
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        return Problem(file, mark.line + 1 if mark else 1, "the file is not valid YAML", "Correct its syntax.")
    fields: dict[str, yaml.Node] = {}
    for key, value in root.value if isinstance(root, yaml.MappingNode) else []:
        if (name := _string(key)) and name in fields:
            return Problem(file, key.start_mark.line + 1, f"{name} is set twice", "Keep one.")
        fields[name] = value
    return fields


def _string(node: Any) -> str:
    return "" if node.id != "scalar" or (not node.style and NOT_A_STRING.fullmatch(node.value)) else str(node.value)


def _boolean(node: Any) -> bool | None:
    return BOOLEANS.get(node.value) if node.id == "scalar" and not node.style else None


def _is_initiative(node: Any) -> bool:
    return (
        node.id == "mapping"
        and sorted(_string(key) for key, _ in node.value) == ["id", "store"]
        and all(KEBAB.fullmatch(_string(value)) for _, value in node.value)
    )


EXPECTED: dict[str, tuple[Callable[[Any], object], str]] = {
    "schema": (_string, "a name"),
    "created": (lambda node: DATE.fullmatch(_string(node)), "a date, as YYYY-MM-DD"),
    "goal": (_string, "text"),
    "affected_areas": (lambda node: node.id == "sequence" and all(map(_string, node.value)), "a list of names"),
    "initiative": (_is_initiative, "a kebab-case store and id"),
    "skip_specs": (lambda node: _boolean(node) is not None, "true or false"),
    "retire_capabilities": (lambda node: _boolean(node) is not None, "true or false"),
}
