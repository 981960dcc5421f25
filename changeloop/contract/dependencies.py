"""What a manifest says about dependencies, apart from its version, its description and its tools' settings."""

import ast
import configparser
import json
import re
import tomllib
import warnings
from contextlib import suppress
from typing import Any

from changeloop.contract.manifests import part_of, sections_of
from changeloop.contract.tree_files import dig, strings

_PYPROJECT = """
    build-system project.dependencies project.optional-dependencies dependency-groups tool.uv tool.pdm tool.pixi
    tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.source tool.hatch.envs
    tool.flit.metadata.requires tool.flit.metadata.requires-extra tool.setuptools.dynamic
"""
# The scripts run on every machine that installs the package.
_PACKAGE_JSON = """
    dependencies devDependencies peerDependencies peerDependenciesMeta optionalDependencies bundleDependencies
    bundledDependencies overrides resolutions pnpm packageManager workspaces catalog catalogs trustedDependencies
    scripts.preinstall scripts.install scripts.postinstall scripts.prepare
"""
_CARGO = """
    dependencies dev-dependencies build-dependencies target patch replace workspace.dependencies workspace.members
"""
_PARTS = {
    "pyproject.toml": _PYPROJECT,
    "package.json": _PACKAGE_JSON,
    "Cargo.toml": _CARGO,
    "composer.json": "require require-dev repositories replace",
}
_SETUP_KEYS = r"require|dependency_links"


def of(path: str, content: bytes) -> object:
    """Equal for two versions that depend on the same. Of a file that is unknown here or does not parse, all of it."""
    name = path.rpartition("/")[2]
    with suppress(ValueError, SyntaxError, TypeError, AttributeError, configparser.Error, RecursionError):
        return _read(name, content.decode("utf-8-sig").replace("\r\n", "\n"))
    return content


def dropped_or_changed(old: str, new: str) -> list[str]:
    """The names of the packages that a pyproject.toml or a Pipfile no longer asks for as it did."""
    try:
        before, after = _requirements(tomllib.loads(old)), _requirements(tomllib.loads(new))
    except ValueError:  # the installer will say so
        return []
    return sorted({re.split(r"[^\w.-]", line.strip().lower())[0] for line in before - after})


def _requirements(manifest: dict[str, Any]) -> set[str]:
    extras = dig(manifest, dict, "project", "optional-dependencies")
    lines = {
        *strings(manifest, "project", "dependencies"),
        *(line for name in extras for line in strings(extras, name)),
    }
    for table in (("tool", "poetry", "dependencies"), ("packages",), ("dev-packages",)):
        lines.update(f"{name} {version}" for name, version in dig(manifest, dict, *table).items() if name != "python")
    return lines


def _read(name: str, text: str) -> object:
    if name in _PARTS:
        data = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
        return [_unordered(part_of(data, dotted)) or None for dotted in _PARTS[name].split()]
    if name in ("package-lock.json", "npm-shrinkwrap.json"):
        lock = json.loads(text or "{}")
        entries = lock.get("packages", {}).items()
        own = {path: entry | {"version": ""} for path, entry in entries if "node_modules/" not in path}
        return lock.get("packages", {}) | own, lock.get("dependencies")
    if name in ("uv.lock", "Cargo.lock"):
        return [_without_own_version(package) for package in tomllib.loads(text).get("package", [])]
    if name == "setup.cfg":
        sections = sections_of(text)
        values = ((section, *pair) for section in sections for pair in sections[section].items())
        return [row for row in values if row[0].startswith("options") and re.search(_SETUP_KEYS, f"{row[0]} {row[1]}")]
    if name == "setup.py":
        return _of_setup_script(text)
    if name.endswith((".txt", ".in")) or name in ("go.mod", "Gemfile"):
        return [line for raw in text.split("\n") if (line := re.sub(r"(^|\s)(#|//).*", "", raw).strip())]
    return text


def _unordered(part: object) -> object:
    return sorted(part, key=str) if isinstance(part, list) else part


def _without_own_version(package: dict[str, Any]) -> object:
    source = package.get("source", {})
    is_own = not source or (isinstance(source, dict) and not source.keys().isdisjoint(("editable", "virtual")))
    return package | {"version": ""} if is_own else package


def _of_setup_script(text: str) -> str:
    """Any of its code may work the requirements out, so only the other arguments of `setup` are left out."""
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(text)
    for call in (node for node in ast.walk(module) if isinstance(node, ast.Call)):
        if ast.unparse(call.func).endswith("setup"):
            call.keywords = [each for each in call.keywords if not each.arg or re.search(_SETUP_KEYS, each.arg)]
    return ast.unparse(module)
