"""What a package's files reach outside it without its manifest saying so: relative paths, and Go's imports."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache

from changeloop.contract import kinds
from changeloop.contract.shell_syntax import path_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.contract.workspaces.workspace import Workspace, owner_of

_RELATIVE_PATH = r"\.\./[[:alnum:]_@.+/-]*"
_QUOTED_NAME = r'["`][[:alnum:]_.~/-]+["`]'


def of(files: TreeFiles, workspace: Workspace) -> dict[str, list[str]]:
    """The paths that each package names. They may not exist, as `../cart/src/index` or a glob's start does not."""

    def search() -> dict[str, list[str]]:
        found = defaultdict(set)
        for folder, path in (*_paths(files, workspace), *_imports(files, workspace)):
            if path and owner_of(path, workspace.packages) != folder and path.partition("/")[0] not in ("", ".."):
                found[folder].add(path)
        return {folder: sorted(paths) for folder, paths in found.items()}

    return files.project.cache.remember(("mentions", files.tree, workspace), search)


def _paths(files: TreeFiles, workspace: Workspace) -> Iterator[tuple[str, str]]:
    found = _matches(files, _RELATIVE_PATH, ".")
    for file in kinds.not_prose(found):
        if (folder := owner_of(file, workspace.packages)) is not None:
            for text in found[file]:
                path = path_in(posixpath.dirname(file), text)
                if owner_of(path, workspace.packages) != folder:  # tests often start from the package's folder
                    yield from ((folder, path), (folder, path_in(folder, text)))


def _imports(files: TreeFiles, workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Any string counts, so that no build tag hides an import."""
    folders = {package.name: folder for folder, package in workspace.packages.items()}
    for file, texts in _matches(files, _QUOTED_NAME, "*.go").items() if workspace.imports_by_name else ():
        if (folder := owner_of(file, workspace.packages)) is not None:
            names = filter(None, (owner_of(text[1:-1], folders) for text in texts))
            yield from ((folder, path_in(folders[name], "go.mod")) for name in names)


@lru_cache(4)
def _matches(files: TreeFiles, expression: str, among: str) -> Mapping[str, set[str]]:
    git = files.project.git.using("grep.lineNumber=false", "grep.column=false", "submodule.recurse=false")
    output = git.attempt("grep", "-IozE", "--no-color", "-e", expression, files.tree, "--", among).text
    found = defaultdict(set)
    for file, text in re.findall(rf"{files.tree}:([^\0]+)\0(.*)", output):
        found[file].add(text)
    return found
