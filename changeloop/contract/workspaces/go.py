"""Go workspaces."""

import re

from changeloop.contract.shell_syntax import path_in
from changeloop.contract.workspaces.workspace import Manifests, Package, Workspace, folders_named

FILES = ("go.work", "go.mod")
MARKS = {"go.work": r"\buse\b"}


def read(manifests: Manifests) -> Workspace:
    rows = [line.partition(" ") for line in manifests.ask("go", "list", "-m", "-f", "{{.Path}} {{.Dir}}").splitlines()]
    names = {manifests.relative(folder): name for name, _, folder in rows}
    packages = {}
    for folder, name in names.items():
        words = re.findall(r"[\w.~/-]+", manifests.texts.get(path_in(folder, "go.mod"), ""))
        packages[folder] = Package(name, folders_named(set(words) - {name}, names))
    return Workspace(manifests.root, packages, tests=["**/*_test.go"], imports_by_name=True)
