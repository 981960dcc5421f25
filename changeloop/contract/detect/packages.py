"""Splits the one check of a workspace into a check for each package."""

import re
import shlex
from collections.abc import Callable

from changeloop.contract.detect import cargo, go, node_packages
from changeloop.contract.detect.ecosystem import Check, Ecosystem, within
from changeloop.contract.detect.folder import Folder
from changeloop.contract.parts import NoGraph
from changeloop.contract.workspaces.asking import TOOLS
from changeloop.contract.workspaces.workspace import Package, Workspace

_Splitter = Callable[[Ecosystem, Folder, Workspace], Ecosystem]

_PYTEST_FILES = ("test_*.py", "*_test.py")


def split(ecosystem: Ecosystem, folder: Folder) -> Ecosystem:
    if ecosystem.name not in _SPLITTERS:
        return ecosystem
    name, splitter = _SPLITTERS[ecosystem.name]
    tool = TOOLS[name]
    if not tool.is_root("", folder.text):
        return ecosystem
    try:
        workspace = tool.ask("", {path: folder.text(path) for path in folder.matching(*tool.files)}, folder.files)
    except NoGraph as error:
        doubt = f"The workspace in {folder.prefix or 'the top folder'} has no check for each package: {error}."
        return ecosystem._replace(unknown=[*ecosystem.unknown, doubt])
    if not set(workspace.packages) - {""}:
        return ecosystem
    found = splitter(ecosystem, folder, workspace)
    return found._replace(has_tests=True) if found.packages else ecosystem


def _uv(ecosystem: Ecosystem, top: Folder, workspace: Workspace) -> Ecosystem:
    whole = ecosystem.check
    finds_other_files = re.search("python_files|doctest", top.text("pyproject.toml") + top.text("pytest.ini"))
    if not whole or "pytest" not in whole.run_tests or finds_other_files:
        return ecosystem
    checks = {}
    for path in sorted(set(workspace.packages) - {""}):
        member = top.inner(path, workspace.packages)
        if not member.matching(*_PYTEST_FILES):
            continue
        if member.has("pytest.ini", "pytest.toml") or "[tool.pytest" in member.text("pyproject.toml"):
            checks[path] = within(path, whole._replace(run=whole.run_tests.replace(" {files}", "")))
        else:
            checks[path] = whole._replace(run=whole.run_tests.replace("{files}", shlex.quote(f"./{path}")))
    rest = " ".join([whole.run, *(shlex.quote(f"--ignore={path}") for path in checks)])
    has_own_tests = top.inner("", workspace.packages).matching(*_PYTEST_FILES)
    return ecosystem._replace(check=whole._replace(run=rest) if has_own_tests else None, packages=checks)


def _with_each(check_of: Callable[[Folder, Folder, Package], Check | None]) -> _Splitter:
    def splitter(ecosystem: Ecosystem, top: Folder, workspace: Workspace) -> Ecosystem:
        members = sorted(workspace.packages.items())
        checks = {path: check_of(top, top.inner(path, workspace.packages), each) for path, each in members}
        return ecosystem._replace(check=None, packages={path: check for path, check in checks.items() if check})

    return splitter


_SPLITTERS: dict[str, tuple[str, _Splitter]] = {
    **dict.fromkeys(("npm", "pnpm", "yarn"), ("node", node_packages.split)),
    "uv": ("uv", _uv),
    "cargo": ("cargo", _with_each(cargo.check_of_package)),
    "go": ("go", _with_each(go.check_of_package)),
}
