"""What a manifest says about dependencies, apart from its version, its description and its tools' settings."""

import ast
import configparser
import json
import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from changeloop.contract.manifests import part_of, sections_of
from changeloop.contract.tree_files import dig, strings

_PYPROJECT = """
    build-system project.dependencies project.optional-dependencies dependency-groups tool.uv tool.pdm tool.pixi
    tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group tool.poetry.source tool.hatch.envs
    tool.flit.metadata.requires tool.flit.metadata.requires-extra tool.setuptools.dynamic
    project.dynamic tool.poetry.extras tool.poetry.build tool.rye tool.hatch.metadata tool.setuptools.cmdclass
"""
_PACKAGE_JSON = """
    dependencies devDependencies peerDependencies peerDependenciesMeta optionalDependencies bundleDependencies
    bundledDependencies overrides resolutions pnpm packageManager workspaces catalog catalogs trustedDependencies
    volta devEngines
"""
_CARGO = """
    dependencies dev-dependencies build-dependencies target patch replace workspace.dependencies workspace.members
    workspace.exclude features package.build
"""
_PARTS = {
    "pyproject.toml": _PYPROJECT,
    "package.json": _PACKAGE_JSON,
    "Cargo.toml": _CARGO,
    "composer.json": "require require-dev repositories replace conflict provide minimum-stability config scripts",
}
_NAMES_PACKAGES = r"(?i)dependencies|^(deps|requires)"  # a key of any tool
_RUNS_AT_INSTALL = r"(pre|post)?(install|prepare)|prepublish|dependencies"
_SETUP_KEYS = r"require|dependency_links|cmdclass|easy_install"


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
    groups = dig(manifest, dict, "dependency-groups")
    lines = {
        *(line for name in groups for line in strings(groups, name)),
        *strings(manifest, "project", "dependencies"),
        *(line for name in extras for line in strings(extras, name)),
    }
    for table in (("tool", "poetry", "dependencies"), ("packages",), ("dev-packages",)):
        lines.update(f"{name} {version}" for name, version in dig(manifest, dict, *table).items() if name != "python")
    return lines


def _read(name: str, text: str) -> object:
    if name in _PARTS:
        data = json.loads(text or "{}") if name.endswith(".json") else tomllib.loads(text)
        parts = [_unordered(part_of(data, dotted)) or None for dotted in _PARTS[name].split()]
        return parts, dict(_named_packages(data)), _install_scripts(data) if name == "package.json" else None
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
        return [row for row in values if row[0] != "metadata" and re.search(_SETUP_KEYS, f"{row[0]} {row[1]}")]
    if name == "setup.py":
        return _of_setup_script(text)
    if name.endswith((".txt", ".in")) or name in ("go.mod", "Gemfile"):
        return [line for raw in text.split("\n") if (line := re.sub(r"(^|\s)(#(?!\{)|//).*", "", raw).strip())]
    return text


def _unordered(part: object) -> object:
    """A list of tables, such as of indexes, is in order of preference."""
    return sorted(part) if isinstance(part, list) and all(isinstance(each, str) for each in part) else part


def _named_packages(table: dict[str, Any], within: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if re.search(_NAMES_PACKAGES, key) and key != "requires-python" and within != "scripts.":
            yield from [(within + key, _unordered(value))] if value else []
        elif isinstance(value, dict):
            yield from _named_packages(value, f"{within}{key}.")


def _install_scripts(manifest: dict[str, Any]) -> dict[str, str]:
    """They run on every machine that installs the package, and so do the scripts that they name."""
    scripts = dig(manifest, dict, "scripts")
    found: dict[str, str] = {}
    names = {name for name in scripts if re.fullmatch(_RUNS_AT_INSTALL, name)}
    while names:
        found |= {name: scripts[name] for name in names}
        words = re.findall(r"[\w:.-]+", " ".join(found.values()))
        names = {start + word for word in words for start in ("", "pre", "post")} & scripts.keys() - found.keys()
    return found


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
