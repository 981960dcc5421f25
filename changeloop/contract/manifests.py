"""The parts of a manifest that steer a test runner."""

import configparser
import json
import tomllib
from contextlib import suppress
from typing import Any

_PARTS = {
    "pyproject.toml": ("tool.pytest", "tool.tox", "tool.coverage", "tool.hatch.envs", "project.entry-points.pytest11"),
    "package.json": ("scripts", "jest", "mocha", "ava", "tap", "vitest"),
    "Cargo.toml": ("lib", "test", "profile.test", "package.autotests", "package.build", "workspace.default-members"),
    "go.mod": (),
}


def test_settings(path: str, content: bytes) -> object:
    """Of a file that is unknown here or does not parse, all of it."""
    name = path.rpartition("/")[2]
    with suppress(ValueError, configparser.Error, RecursionError):
        text = content.decode("utf-8-sig")
        if name == "setup.cfg":
            sections = configparser.ConfigParser(interpolation=None)
            sections.read_string(text)
            return dict(sections["tool:pytest"]) if "tool:pytest" in sections else {}
        if name in _PARTS:
            data = json.loads(text or "{}") if name == "package.json" else tomllib.loads(text) if _PARTS[name] else {}
            return [_part(data, dotted) for dotted in _PARTS[name]]
    return content


def _part(data: Any, dotted: str) -> object:
    for key in dotted.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data
