"""Where the symbolic links of a tree lead."""

import os
import posixpath
from collections.abc import Iterable, Mapping

from changeloop.git import trees
from changeloop.store.project import Project


def targets_of(project: Project, entries: Mapping[str, trees.Entry]) -> dict[str, str]:
    """Where each link among the entries leads, from the root. Outside the tree, that starts with `/` or `..`."""
    texts = trees.read(project.git, {path: entry for path, entry in entries.items() if entry.mode == trees.LINK_MODE})
    joined = {path: posixpath.join(posixpath.dirname(path), os.fsdecode(text)) for path, text in texts.items()}
    return {path: posixpath.normpath(target) for path, target in joined.items()}


def leaves_the_tree(target: str) -> bool:
    return target.partition("/")[0] in ("", "..")


def reached(links: Mapping[str, str], starts: Iterable[str]) -> set[str]:
    """The paths in the tree that some links lead to, and the further links on the way."""
    found = {links[path] for path in starts}
    while more := {each for path in links if _touches(path, found) for each in _steps(path, links, found)} - found:
        found |= more
    return {path for path in found if not leaves_the_tree(path)}


def _touches(link: str, found: set[str]) -> bool:
    return any(f"{link}/".startswith(f"{path}/") or path.startswith(f"{link}/") for path in found)


def _steps(link: str, links: Mapping[str, str], found: set[str]) -> tuple[str, ...]:
    is_on_the_way = any(path.startswith(f"{link}/") for path in found)
    return (link, links[link]) if is_on_the_way else (links[link],)
