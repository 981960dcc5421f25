"""The files of a sandbox that no tree holds and that nothing can make again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from changeloop.git import filters, index, trees
from changeloop.git.process import Git
from changeloop.sandbox import copies, setup, setup_products, submodules
from changeloop.sandbox.setup_products import Stamp
from changeloop.sandbox.worktree import Sandbox
from changeloop.store.project import Project

_CACHE_FOLDERS = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_CACHE_FILES = (".pyc", ".DS_Store")


class Provided(NamedTuple):
    """What cl put into a sandbox, and can put there again."""

    products: Mapping[str, Stamp]
    copied: Mapping[str, str]  # with their digests

    def below(self, prefix: str) -> "Provided":
        return Provided(
            {path.removeprefix(prefix): stamp for path, stamp in self.products.items() if path.startswith(prefix)},
            {path.removeprefix(prefix): digest for path, digest in self.copied.items() if path.startswith(prefix)},
        )


class OwnFile(NamedTuple):
    path: str  # or a whole folder
    is_ignored: bool
    follows_setup: bool  # it lies where setup or a submodule's checkout writes, so it must come back after them


def provided(project: Project, sandbox: Sandbox) -> Provided:
    return Provided(setup_products.recorded(project, sandbox), setup.copied_into(project, sandbox))


def find(sandbox: Sandbox, saved_tree: str, given: Provided) -> list[OwnFile]:
    modules = submodules.checked_out(sandbox)
    # The history of such a repository is nowhere else.
    whole = [path for path in modules if trees.is_plain_folder(sandbox.path / path / ".git")]
    sieve = _Sieve(sandbox.path, given)
    found = [OwnFile(path, True, False) for path in whole]
    for listed in setup_products.ignored_paths(sandbox):
        top = listed.rstrip("/")
        if not _is_below(top, whole):
            follows_setup = sieve.setup_writes(top) or _is_below(top, modules)
            found += (OwnFile(path, True, follows_setup) for path in sieve.own_paths(top))
    for path in filters.stripped(sandbox.path, trees.Files(sandbox.git, saved_tree)):
        found.append(OwnFile(path, False, False))
    for module in set(modules).difference(whole):
        stripped = filters.stripped(sandbox.path / module, index.entries(Git(sandbox.path / module)))
        found += (OwnFile(f"{module}/{path}", False, True) for path in stripped)
    return found


class _Sieve:
    def __init__(self, root: Path, given: Provided) -> None:
        self._root = root
        self._given = given
        self._setup_folders = _folders_of(given.products)
        self._folders = self._setup_folders | _folders_of(given.copied)

    def setup_writes(self, path: str) -> bool:
        return path in self._given.products or path in self._setup_folders

    def own_paths(self, path: str) -> list[str]:
        """What is somebody's work at or below an ignored path."""
        place = self._root / path
        if not trees.is_plain_folder(place):
            if self._is_replaceable(path):
                return []
            return [path]
        if place.name in _CACHE_FOLDERS:
            return []
        names = os.listdir(place)
        if path not in self._folders and (names or path.rpartition("/")[0] not in self._folders):
            if all(name in _CACHE_FOLDERS for name in names):
                return []
            return [path]
        inside = [own for name in names for own in self.own_paths(f"{path}/{name}")]
        if inside and ".git" in names:
            return [path]  # a part of a repository is of no use
        return inside

    def _is_replaceable(self, path: str) -> bool:
        place = self._root / path
        if path.endswith(_CACHE_FILES) or not os.path.lexists(place):
            return True
        if path in self._given.products and self._given.products[path].matches(place.lstat()):
            return True
        return copies.is_unedited(place, self._given.copied.get(path))


def _folders_of(paths: Mapping[str, object]) -> set[str]:
    nearest = {path.rpartition("/")[0] for path in paths}
    return {folder for path in nearest if path for folder in (path, *trees.parents_of(path))}


def _is_below(path: str, folders: list[str]) -> bool:
    return any(path.startswith(f"{folder}/") for folder in folders)
