"""The parts of a manifest that steer a test runner."""

import configparser
import io
import json
import tomllib
from contextlib import suppress

import tomlkit

_PYTEST_PARTS = ("tool.pytest", "project.entry-points.pytest11")
_NODE_RUNNERS = ("jest", "mocha", "ava", "tap", "vitest")
_PARTS = {
    "pyproject.toml": (*_PYTEST_PARTS, "tool.tox", "tool.coverage", "tool.hatch.envs"),
    "package.json": ("scripts", *_NODE_RUNNERS),
    "Cargo.toml": ("lib", "test", "profile.test", "package.autotests", "package.build", "workspace.default-members"),
    "go.mod": (),
}


def test_settings(path: str, content: bytes) -> object:
    """Of a file that is unknown here or does not parse, all of it."""
    name = path.rpartition("/")[2]
    with suppress(ValueError, configparser.Error, RecursionError):
        text = content.decode("utf-8-sig")
        if name == "setup.cfg":
            return _pytest_section(sections_of(text))
        if name in _PARTS:
            data = json.loads(text or "{}") if name == "package.json" else tomllib.loads(text) if _PARTS[name] else {}
            return [part_of(data, dotted) for dotted in _PARTS[name]]
    return content


def with_test_settings_of(path: str, content: bytes, other: bytes) -> bytes:
    """A manifest with another version's settings for the runner, and its own dependencies and all else."""
    graft = {"pyproject.toml": _graft_toml, "package.json": _graft_json, "setup.cfg": _graft_ini}
    name = path.rpartition("/")[2]
    with suppress(ValueError, TypeError, AttributeError, configparser.Error, RecursionError):
        if name in graft and (text := graft[name](content.decode("utf-8-sig"), other.decode("utf-8-sig"))) is not None:
            return text.encode()
    return content


def _graft_toml(text: str, other: str) -> str | None:
    ours, theirs = tomllib.loads(text), tomllib.loads(other)
    differing = [part for part in _PYTEST_PARTS if part_of(ours, part) != part_of(theirs, part)]
    for dotted in differing:
        *parents, last = dotted.split(".")
        table = ours
        for key in parents:
            table = table.setdefault(key, {})
        table.pop(last, None)
        table |= {} if part_of(theirs, dotted) is None else {last: part_of(theirs, dotted)}
    return tomlkit.dumps(ours) if differing else None


def _graft_json(text: str, other: str) -> str | None:
    ours, theirs = json.loads(text or "{}"), json.loads(other or "{}")
    result = {key: value for key, value in ours.items() if key not in _NODE_RUNNERS}
    result |= {key: value for key, value in theirs.items() if key in _NODE_RUNNERS}
    if scripts := {name: line for name, line in theirs.get("scripts", {}).items() if "test" in name}:
        result["scripts"] = ours.get("scripts", {}) | scripts
    return None if result == ours else json.dumps(result, indent=2)


def _graft_ini(text: str, other: str) -> str | None:
    ours, theirs = sections_of(text), sections_of(other)
    if _pytest_section(ours) == _pytest_section(theirs):
        return None
    ours.remove_section("tool:pytest")
    ours.read_dict({"tool:pytest": _pytest_section(theirs)} if "tool:pytest" in theirs else {})
    ours.write(result := io.StringIO())
    return result.getvalue()


def sections_of(text: str) -> configparser.ConfigParser:
    sections = configparser.ConfigParser(interpolation=None)
    sections.optionxform = str  # type: ignore[assignment, method-assign]  # keeps the keys' case
    sections.read_string(text)
    return sections


def _pytest_section(sections: configparser.ConfigParser) -> dict[str, str]:
    return dict(sections["tool:pytest"]) if "tool:pytest" in sections else {}


def part_of(data: object, dotted: str) -> object:
    for key in dotted.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data
