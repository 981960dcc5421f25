"""npm, Yarn and pnpm workspaces. npm answers for Yarn, which lists its packages in the same field."""

import json
import posixpath
import re

from changeloop.contract.parts import NoGraph
from changeloop.contract.shell_syntax import path_in
from changeloop.contract.tree_files import Table, dig
from changeloop.contract.workspaces.workspace import Manifests, Package, Workspace, folders_named

FILES = ("package.json", "pnpm-workspace.yaml")
MARKS = {"package.json": r'"workspaces"\s*:', "pnpm-workspace.yaml": r"(?m)^\W*packages\W*:"}

_FOR_USE = ("dependencies", "optionalDependencies", "peerDependencies")
_KINDS = (*_FOR_USE, "devDependencies")
_TESTS = tuple(f"**/*.{kind}.{ending}" for kind in ("test", "spec") for ending in ("*[jt]s", "[jt]sx", "*.snap"))


def read(manifests: Manifests) -> Workspace:
    root = manifests.root
    if path_in(root, "pnpm-workspace.yaml") in manifests.texts:
        folders = manifests.folders_in(manifests.ask("pnpm", "list", "--recursive", "--depth=-1", "--parseable"))
    else:
        folders = _ask_npm(manifests)
    tables = {folder: _manifest(manifests, folder) for folder in folders}
    names = {folder: dig(table, str, "name") for folder, table in tables.items() if folder != root}
    packages = {}
    for folder, name in names.items():
        built_on = _needs(folder, tables[folder], names, _FOR_USE)
        packages[folder] = Package(name, _needs(folder, tables[folder], names), built_on=built_on)
    return Workspace(root, packages, _needs(root, manifests.table(root, "package.json"), names), _TESTS)


def _ask_npm(manifests: Manifests) -> list[str]:
    """Its quick commands give only names, so each copied manifest is given one that tells its folder."""
    paths = (path for path in manifests.texts if path.endswith("/package.json"))
    folders = {f"p{number}": posixpath.dirname(path) for number, path in enumerate(paths)}
    for name, folder in folders.items():
        if folder != manifests.root:
            (manifests.copy / folder / "package.json").write_text(json.dumps({"name": name}))
    return [folders[name] for name in json.loads(manifests.ask("npm", "pkg", "get", "name", "--workspaces", "--json"))]


def _manifest(manifests: Manifests, folder: str) -> Table:
    path = path_in(folder, "package.json")
    try:
        return dig(json.loads(manifests.texts.get(path, "{}")), dict)
    except (ValueError, RecursionError) as error:
        raise NoGraph(f"{path} is not valid") from error


def _needs(folder: str, package: Table, names: dict[str, str], kinds: tuple[str, ...] = _KINDS) -> list[str]:
    """By name, by an alias such as `workspace:cart@*`, or by path. Whether the versions agree does not matter."""
    versions = [(name, str(version)) for kind in kinds for name, version in dig(package, dict, kind).items()]
    targets = [re.sub(r"^(workspace|npm|file|link|portal):", "", version) for _, version in versions]
    wanted = [*(name for name, _ in versions), *(re.sub(r"(?<=.)@.*", "", target) for target in targets)]
    by_path = {path_in(folder, target) for target in targets if "/" in target}
    return sorted({*folders_named(wanted, names), *by_path.intersection(names)})
