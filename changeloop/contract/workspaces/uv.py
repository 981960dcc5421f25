"""uv workspaces."""

import re

from changeloop.contract.tree_files import Table, dig, strings
from changeloop.contract.workspaces.workspace import Manifests, Package, Workspace, folders_named

FILES = ("pyproject.toml",)
MARKS = {"pyproject.toml": r"tool\.uv\.workspace|(?m:^workspace\s*[=.])"}

_TESTS = ("tests/**/test_*.py", "tests/**/*_test.py")


def read(manifests: Manifests) -> Workspace:
    folders = manifests.folders_in(manifests.ask("uv", "workspace", "list", "--paths", "--offline", "--no-cache"))
    tables = {folder: manifests.table(folder, "pyproject.toml") for folder in folders}
    names = {folder: _name_in(dig(table, str, "project", "name")) for folder, table in tables.items()}
    packages = {folder: Package(names[folder], folders_named(_needs(tables[folder]), names)) for folder in folders}
    shared = folders_named(_for_development(manifests.table(manifests.root, "pyproject.toml")), names)
    # pytest loads every plug-in that is installed.
    shared += (folder for folder in folders if dig(tables[folder], dict, "project", "entry-points", "pytest11"))
    return Workspace(manifests.root, packages, shared, _TESTS)


def _needs(pyproject: Table) -> list[str]:
    lines = [*strings(pyproject, "project", "dependencies"), *strings(pyproject, "build-system", "requires")]
    lines += _in_every_list(dig(pyproject, dict, "project", "optional-dependencies"))
    return [*map(_name_in, lines), *_for_development(pyproject)]


def _for_development(pyproject: Table) -> list[str]:
    groups = _in_every_list(dig(pyproject, dict, "dependency-groups"))
    return [_name_in(line) for line in (*groups, *strings(pyproject, "tool", "uv", "dev-dependencies"))]


def _in_every_list(table: Table) -> list[str]:
    return [line for name in table for line in strings(table, name)]


def _name_in(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()
