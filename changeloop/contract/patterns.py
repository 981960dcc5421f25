"""Path patterns, which follow the rules of .gitignore: the last match decides, and `!` excludes."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from changeloop.git import trees
from changeloop.store import records
from changeloop.store.project import Project

_WILD = re.compile(r"[*?\[\\]")


def select(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    remaining = list(paths)
    chosen: set[str] = set()
    for pattern in patterns if remaining else ():
        matching = filter(matcher(pattern.removeprefix("!")), remaining)
        chosen = chosen.difference(matching) if pattern.startswith("!") else chosen.union(matching)
    return [path for path in remaining if path in chosen]


@cache
def matcher(pattern: str) -> Callable[[str], object]:
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    expression, _ = GitIgnoreBasicPattern.pattern_to_regex("\\" + pattern if pattern.startswith("#") else pattern)
    if not expression:
        raise ValueError(pattern)
    return re.compile(expression, re.DOTALL).search  # a file's name may hold a newline


def root_of(pattern: str) -> str:
    """The deepest folder that holds every match. It is empty for a pattern that matches at any depth."""
    parts = pattern.strip("/").split("/")
    if len(parts) == 1:
        return ""
    plain = next((depth for depth, part in enumerate(parts) if _WILD.search(part)), len(parts) - 1)
    return "/".join(parts[:plain])


def digest_matches(project: Project, tree: str, patterns: Sequence[str]) -> tuple[str, list[str]]:
    """A digest of the names, modes and contents that the patterns select, and the patterns that match nothing."""
    positive = [pattern for pattern in patterns if not pattern.startswith("!")]
    roots = sorted({root_of(pattern) for pattern in positive})
    roots = [] if "" in roots else roots

    def list_and_filter() -> tuple[str, list[str]]:
        files = trees.listing(project.git, tree, roots) if roots else files_of(project, tree)
        idle = [pattern for pattern in positive if not any(map(matcher(pattern), files))]
        return records.digest([(path, *files[path]) for path in select(patterns, files)]), idle

    def by_subtree() -> tuple[str, list[str]]:
        # An edit elsewhere leaves these folders' ids alone, and so the answer too.
        subtrees = trees.ids_at(project.git, tree, roots) if roots else tree
        return project.remember(("matches in", subtrees, patterns), list_and_filter)

    return project.remember(("matches", tree, patterns), by_subtree) if positive else ("", [])


@cache
def files_of(project: Project, tree: str) -> dict[str, trees.Entry]:
    return trees.listing(project.git, tree)
