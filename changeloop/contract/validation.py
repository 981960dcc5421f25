"""Checking a YAML file against its schema, with each fault's line and fix."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from changeloop.contract.fields import Section
from changeloop.contract.kinds import CONFIG_FILE, HUMAN
from changeloop.contract.models import Models, hints_of, name_in_file
from changeloop.contract.rules import RULES
from changeloop.contract.schema import Claims, Config
from changeloop.contract.yamlfile import YamlFile
from changeloop.errors import Invalid, Problem, did_you_mean
from changeloop.store.records import FORMAT

File = TypeVar("File", Config, Claims)

MODELS = Models(Section, RULES)

_SHAPES = {
    "model_type": "keys with values, each on an indented line",
    "dict_type": "keys with values, each on an indented line",
    "list_type": "a list, as `[a, b]` or as lines that start with `- `",
    "string_type": "text, in quotes if it contains `: ` or starts with a bracket",
}


def read_config(content: bytes) -> Config:
    file = YamlFile(CONFIG_FILE, content)
    config = _validate(Config, file)
    if problems := list(_broken_references(config, file)):
        raise Invalid.of("invalid-config", problems)
    return config


def read_claims(name: str, content: bytes) -> tuple[Claims, list[int]]:
    """The file's data, and the line of each claim."""
    file = YamlFile(name, content)
    if not file.data or (isinstance(file.data, dict) and file.data.get("claims", []) is None):
        fix = "List what the change promises under `claims:`. A change to prose alone may say `claims: []`."
        raise Invalid.of("invalid-claims", [Problem(name, file.line_of(["claims"]), "There are no claims yet.", fix)])
    claims = _validate(Claims, file)
    return claims, [file.line_of(["claims", place]) for place in range(len(claims.claims))]


def _validate(model: type[File], file: YamlFile) -> File:
    code = f"invalid-{model.__name__.lower()}"
    version = str(file.data.get("version")) if isinstance(file.data, dict) else ""
    if version.isdecimal() and float(version) > FORMAT:
        message = f"This file has format {version}, and this cl knows only format {FORMAT}."
        raise Invalid.of(code, [Problem(file.name, file.line_of(["version"]), message, "Upgrade changeloop.")])
    try:
        valid: File = TypeAdapter(MODELS.annotation(model)).validate_python(file.data)
        return valid
    except ValidationError as error:
        # A mistyped key also leaves the right one missing, and says more.
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise Invalid.of(code, [_problem(model, file, fault) for fault in faults]) from error


def _problem(model: type, file: YamlFile, fault: ErrorDetails) -> Problem:
    path = [step for step in fault["loc"] if step != "[key]"]
    where = f"`{'.'.join(step for step in path if isinstance(step, str))}`" if path else "The file"
    if path and isinstance(path[-1], int):
        where = f"Item {path[-1] + 1} of {where}"
    if fault["type"] == "extra_forbidden":
        message, fix = f"Unknown key {where}.", did_you_mean(str(path[-1]), _keys_at(model, path[:-1]))
    elif fault["type"] == "missing":
        message, fix = f"{where} is missing.", f"Add `{path[-1]}:{' 1' if path == ['version'] else ''}`."
    elif fault["type"] in _SHAPES:
        message, fix = f"{where} has the wrong shape.", f"Write {_SHAPES[fault['type']]}."
    else:
        given = f" is `{fault['input']}`, which" if isinstance(fault["input"], str) else ""
        message, fix = f"{where}{given} is not valid.", fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return Problem(file.name, file.line_of(path), message, fix)


def _keys_at(model: type, path: Sequence[str | int]) -> list[str]:
    shape: Any = model
    for step in path:
        inner = hints_of(shape)[str(step)] if hasattr(shape, "_fields") else get_args(shape)[-1]
        shape = get_args(inner)[0] if get_origin(inner) is Annotated or type(None) in get_args(inner) else inner
    return [name_in_file(name) for name in hints_of(shape)]


def _broken_references(config: Config, file: YamlFile) -> Iterator[Problem]:
    references = {("checks", name, "needs"): check.needs for name, check in config.checks.items()}
    references |= {("risk", tier, "checks"): rule.checks for tier, rule in config.risk._asdict().items()}
    for path, names in references.items():
        for name in names:
            if name not in config.checks:
                fix = did_you_mean(name, config.checks)
                yield Problem(file.name, file.line_of(path), f"There is no check `{name}`.", fix)
    if HUMAN in config.checks:
        message = f"`{HUMAN}` is kept for claims that a person judges."
        yield Problem(file.name, file.line_of(["checks", HUMAN]), message, "Give the check another name.")
    try:
        TopologicalSorter({name: check.needs for name, check in config.checks.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        line = file.line_of(["checks", cycle[0], "needs"])
        yield Problem(file.name, line, f"These checks wait for each other: {', '.join(cycle[1:])}.", "Drop a `needs`.")
