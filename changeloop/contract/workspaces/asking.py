"""Asking each ecosystem's tool for its workspace."""

import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from changeloop.contract import patterns
from changeloop.contract.parts import NoGraph
from changeloop.contract.shell_syntax import path_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.contract.workspaces import cargo, go, node, uv
from changeloop.contract.workspaces.workspace import Manifests, Workspace
from changeloop.git import trees
from changeloop.store.project import Project


class Tool(NamedTuple):
    read: Callable[[Manifests], Workspace]
    files: Sequence[str]  # all that it is shown
    marks: Mapping[str, str]  # the files that make their folder a workspace, and the text by which they do
    named_files: Sequence[str] = ()  # it is shown these too, but empty

    def is_root(self, folder: str, text: Callable[[str], str]) -> bool:
        return any(re.search(mark, text(path_in(folder, name))) for name, mark in self.marks.items())

    def ask(self, root: str, texts: Mapping[str, str], paths: Iterable[str]) -> Workspace:
        wanted = {**dict.fromkeys(patterns.select(self.named_files, paths), ""), **texts}
        shown = {path: text for path, text in wanted.items() if ".." not in path.split("/")}
        with tempfile.TemporaryDirectory(prefix="cl-") as folder:
            copy = Path(folder).resolve()
            try:
                for path, text in shown.items():
                    (copy / path).parent.mkdir(parents=True, exist_ok=True)
                    (copy / path).write_text(text, "utf-8")
                return self.read(Manifests(shown, root, copy))
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise NoGraph("its tool's answer could not be read") from error


TOOLS = {
    "node": Tool(node.read, node.FILES, node.MARKS),
    "uv": Tool(uv.read, uv.FILES, uv.MARKS),
    "cargo": Tool(cargo.read, cargo.FILES, cargo.MARKS, cargo.NAMED_FILES),
    "go": Tool(go.read, go.FILES, go.MARKS),
}


def workspaces_with(files: TreeFiles, folder: str) -> list[Workspace]:
    """There can be several, as for a crate that is also a Python package."""
    found = []
    for name, tool in TOOLS.items():
        if any(files.has(path_in(folder, manifest)) for manifest in tool.files):
            above = reversed(["", *trees.parents_of(f"{folder}/x")] if folder else [""])
            root = next((root for root in above if _is_root(files, name, root)), None)
            found += [] if root is None else [_in_tree(files, name, root)]
    return [workspace for workspace in found if folder in workspace.packages]


@cache
def _is_root(files: TreeFiles, tool: str, folder: str) -> bool:
    return TOOLS[tool].is_root(folder, files.text)


def _in_tree(files: TreeFiles, tool: str, root: str) -> Workspace:
    every = patterns.files_of(*files)
    entries = tuple((path, every[path]) for path in files.matching(TOOLS[tool].files))
    answer = _answer(files.project, tool, root, entries, tuple(files.matching(TOOLS[tool].named_files)))
    if isinstance(answer, NoGraph):
        raise answer
    return answer


@cache
def _answer(
    project: Project, tool: str, root: str, entries: tuple[tuple[str, trees.Entry], ...], paths: tuple[str, ...]
) -> Workspace | NoGraph:
    """A failure is kept for this command only, since the tool may work next time."""

    def ask() -> Workspace:
        contents = trees.read(project.git, dict(entries))
        return TOOLS[tool].ask(
            root, {path: text.decode("utf-8-sig", "replace") for path, text in contents.items()}, paths
        )

    try:
        return project.cache.remember(("workspace", tool, root, entries, paths), ask)
    except NoGraph as error:
        project.progress.note(f"The workspace's packages are not known, so their checks see every file: {error}.")
        return error
