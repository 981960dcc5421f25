"""What the check of one package sees: all of the tree but the packages that it does not depend on."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from changeloop.contract import kinds, parts, patterns
from changeloop.contract.parts import Part
from changeloop.contract.shell_syntax import as_script, path_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.contract.workspaces import asking, mentions
from changeloop.contract.workspaces.workspace import Workspace, owner_of

# Nearly every change edits one of these.
_ROOT_PROSE = ("*.md", "*.rst", "docs/**/*.md", "docs/**/*.rst", ".changeset/*.md")
# The root's settings refer to these in every package.
_SETTINGS = (
    *kinds.DEPENDENCY_MANIFESTS,
    *(".gitattributes", "tsconfig*.json", "vite.config.*", "vitest.config.*", "jest.config.*"),
)


class Graph(NamedTuple):
    files: TreeFiles
    workspaces: Sequence[Workspace]
    needs: dict[str, list[str]]  # of every package, by its manifest
    mentioned: dict[str, list[str]]  # paths

    def dependencies(self, folder: str) -> list[str]:
        """Each comes after those that it needs. In a circle, it is a dev-dependency that comes late."""
        starts = [each for each in (*self._shared(), *self.needs[folder]) if each != folder]
        return _reached(reversed(_reached(starts, self.needs.__getitem__)), self._built_on)

    def part(
        self, tested: list[str], used: list[str], around: Sequence[str], inputs: list[str], paths: list[str]
    ) -> Part:
        """The `tested` packages, and without their tests the `used` ones and all that any of them reach."""
        seen = _reached([*tested, *used, *self._shared()], self._neighbours)
        wanted = list(around)
        for workspace in self.workspaces:
            if workspace.root not in seen:
                wanted += (f"!{_below(workspace.root, pattern)}" for pattern in _ROOT_PROSE)
        for folder in sorted(self.needs):  # the last pattern decides, so an inner package comes after the outer one
            wanted += self._patterns_for(folder, is_seen=folder in seen, is_tested=folder in tested)
        named = {path for folder in seen for path in self.mentioned.get(folder, ()) if self._adds_files(path)}
        targets = [path for each in self.workspaces for package in each.packages.values() for path in package.targets]
        rules = parts.Rules(_SETTINGS, targets)
        return parts.part_of(*self.files, [*wanted, *inputs], sorted({*paths, *named}), rules)

    def _patterns_for(self, folder: str, *, is_seen: bool, is_tested: bool) -> list[str]:
        homes = [workspace for workspace in self.workspaces if folder in workspace.packages]
        tests = [] if is_tested else [f"!{_below(folder, pattern)}" for home in homes for pattern in home.tests]
        if any(folder == home.root for home in homes):  # its folder also holds what all packages share
            return tests if is_seen else [*tests, f"!{_below(folder, 'src/')}"]
        return [_below(folder, ""), *tests] if is_seen else [f"!{_below(folder, '')}"]

    def _built_on(self, folder: str) -> list[str]:
        return [need for each in self.workspaces if folder in each.packages for need in each.packages[folder].built_on]

    def _shared(self) -> list[str]:
        return [folder for workspace in self.workspaces for folder in workspace.shared]

    def _neighbours(self, folder: str) -> list[str]:
        roots = [workspace.root for workspace in self.workspaces]
        owners = [(owner_of(path, self.needs), path) for path in self.mentioned.get(folder, ())]
        reached = (owner for owner, path in owners if owner not in roots or path == path_in(owner, "go.mod"))
        return [*self.needs[folder], *(owner for owner in reached if owner is not None)]

    def _adds_files(self, path: str) -> bool:
        """A path to a folder of packages is mostly on its way elsewhere, and a whole package is a neighbour."""
        return not any(f"{folder}/".startswith(f"{path}/") for folder in self.needs) and bool(self.files.entry(path))


def graph_with(files: TreeFiles, folder: str) -> Graph | None:
    """None for a folder that is in no workspace."""
    workspaces = asking.workspaces_with(files, folder)
    needs: dict[str, list[str]] = {}
    mentioned: dict[str, list[str]] = {}
    for workspace in workspaces:
        found = mentions.of(files, workspace)
        for each, package in workspace.packages.items():
            needs.setdefault(each, []).extend(package.needs)
            mentioned.setdefault(each, []).extend(found.get(each, ()))
    return Graph(files, workspaces, needs, mentioned) if workspaces else None


def build_script(command: str | list[str], folders: Sequence[str]) -> str:
    return "".join(f"(cd {shlex.quote(f'./{folder}')} || exit\n{as_script(command)}\n) || exit\n" for folder in folders)


def _reached(starts: Iterable[str], neighbours: Callable[[str], list[str]]) -> list[str]:
    """In depth-first order, which unlike a topological sort allows the circles that dev-dependencies make."""
    order: list[str] = []
    entered: set[str] = set()
    waiting = [(folder, False) for folder in starts]
    while waiting:
        folder, is_done = waiting.pop()
        if is_done:
            order.append(folder)
        elif folder not in entered:
            entered.add(folder)
            waiting += [(folder, True), *((each, False) for each in neighbours(folder))]
    return order


def _below(folder: str, pattern: str) -> str:
    return f"/{patterns.literal(folder)}/{pattern}" if folder else f"/{pattern}"
