"""Path patterns, which follow the rules of .gitignore: the last match decides, and `!` excludes."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby

import pathspec

from changeloop.git import trees
from changeloop.store import records
from changeloop.store.project import Project

EVERYTHING = ("**", "!/openspec/")

_WILD = r"[*?\[\\]"


def select(patterns: Sequence[str], paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    names = "\0".join(listed)
    # Compiling a pattern takes far longer than seeing that it cannot match.
    possible = [pattern for pattern in patterns if listed and _longest_literal(pattern) in names]
    chosen: set[str] = set()
    in_order = sorted(listed) if any(map(_start_of, possible)) else []
    for (excludes, start), group in groupby(possible, lambda pattern: (pattern.startswith("!"), _start_of(pattern))):
        matches = _matcher(*(pattern.removeprefix("!") for pattern in group))
        below = in_order[bisect_left(in_order, f"{start}/") : bisect_left(in_order, f"{start}0")] if start else listed
        found = set(filter(matches, below))
        if excludes:
            chosen -= found
        else:
            chosen |= found
    return [path for path in listed if path in chosen]


def _start_of(pattern: str) -> str:
    """A folder that holds every match. Sorted, its files lie between `folder/` and `folder0`."""
    plain = re.split(_WILD, pattern.removeprefix("!"))[0]
    if "//" in plain or not is_anchored(pattern.removeprefix("!").rstrip()):
        return ""
    return plain.removeprefix("/").rpartition("/")[0]


def selects(patterns: Sequence[str], path: str) -> bool:
    last = next((pattern for pattern in reversed(patterns) if _matcher(pattern.removeprefix("!"))(path)), "!")
    return not last.startswith("!")


def selects_inside(patterns: Sequence[str], folder: str) -> bool:
    """Whether the patterns may select a file in a folder whose files are not known, as in a submodule."""
    for pattern in reversed(patterns):
        if _matcher(pattern.removeprefix("!"))(f"{folder}/\0"):
            return not pattern.startswith("!")
        if not pattern.startswith("!") and _may_reach(pattern, folder):
            return True
    return False


def is_anchored(pattern: str) -> bool:
    return "/" in pattern.rstrip("/") and not pattern.lstrip("/").startswith("**")


def _may_reach(pattern: str, folder: str) -> bool:
    if not is_anchored(pattern):
        return True
    for step, name in zip(pattern.strip("/").split("/"), folder.split("/"), strict=False):
        if step == "**":
            return True
        if not _matcher(f"/{step}")(name):
            return False
    return True


def is_valid(pattern: str) -> bool:
    try:
        _matcher(pattern)
    except (ValueError, re.error):
        return False
    return True


def literal(path: str) -> str:
    """The pattern that matches this very path."""
    return re.sub(_WILD, r"\\\g<0>", path)


def root_of(pattern: str) -> str:
    """The deepest folder that contains every match. It is empty for a pattern that matches at any depth."""
    parts = pattern.strip("/").split("/")
    plain = next((depth for depth, part in enumerate(parts) if re.search(_WILD, part)), len(parts) - 1)
    return "/".join(parts[:plain])


def digest_matches(project: Project, tree: str, patterns: Sequence[str]) -> tuple[str, list[str]]:
    """A digest of the names, modes and contents that the patterns select, and the patterns that match nothing."""
    positive = [pattern for pattern in patterns if not pattern.startswith("!")]
    roots = sorted({root_of(pattern) for pattern in positive})
    roots = [] if "" in roots else roots

    def list_and_filter() -> tuple[str, list[str]]:
        files = trees.listing(project.git, tree, roots) if roots else files_of(project, tree)
        idle = [pattern for pattern in positive if not any(map(_matcher(pattern), files))]
        return records.digest([(path, *files[path]) for path in select(patterns, files)]), idle

    def by_subtree() -> tuple[str, list[str]]:
        if tuple(patterns) == EVERYTHING:
            top = _children(project, tree, "")
            return records.digest({name: entry for name, entry in top.items() if name != "openspec"}), []
        subtrees = {root: _folder_at(project, tree, root) for root in roots}
        if roots and all(pattern.lstrip("/") == f"{root_of(pattern)}/**" for pattern in patterns):
            return records.digest(subtrees), [pattern for pattern in patterns if not subtrees[root_of(pattern)]]
        # An edit elsewhere leaves these folders' ids alone, and so the answer too.
        return project.cache.remember(("matches in", subtrees or tree, patterns), list_and_filter)

    return project.cache.remember(("matches", tree, patterns), by_subtree) if positive else ("", [])


def _folder_at(project: Project, tree: str, path: str) -> str | None:
    entry = entry_at(project, tree, path)
    return entry.id if entry and entry.mode == trees.FOLDER_MODE else None


def entry_at(project: Project, tree: str, path: str) -> trees.Entry | None:
    folder, _, name = path.rpartition("/")
    return _children(project, tree, folder).get(name)


@cache
def _children(project: Project, tree: str, folder: str) -> dict[str, trees.Entry]:
    return trees.children(project.git, tree, folder)


@lru_cache(4)
def files_of(project: Project, tree: str) -> trees.Files:
    return trees.Files(project.git, tree)


@lru_cache(32)
def matches_in(project: Project, tree: str, patterns: tuple[str, ...]) -> list[str]:
    return select(patterns, files_of(project, tree))


@cache
def _longest_literal(pattern: str) -> str:
    """Text that every match contains."""
    plain = re.split(r"[\[\\]", pattern)[0]
    return max(re.findall(r"[\w.-]+", plain), key=len, default="")


@cache
def _matcher(*patterns: str) -> Callable[[str], object]:
    translator = pathspec.patterns.gitignore.basic.GitIgnoreBasicPattern
    expressions = []
    for pattern in patterns:
        escaped = "\\" + pattern if pattern.startswith("#") else pattern
        # In git a pattern that matches a folder covers all of it, and `src/*` matches folders.
        expression, _ = translator.pattern_to_regex(escaped + "*" if escaped.endswith("/*") else escaped)
        if not expression:
            raise ValueError(pattern)
        expressions.append(f"(?:{expression})")
    return re.compile("|".join(expressions), re.DOTALL).search  # a file's name may contain a newline
