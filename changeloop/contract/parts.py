"""A part of a tree: the files that a run may see. Its digest goes into the key, and a scratch is cut to it."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from changeloop.contract import kinds, links, patterns
from changeloop.git import trees
from changeloop.store import records
from changeloop.store.project import Project


class Part(NamedTuple):
    patterns: list[str]
    paths: list[str]  # files and folders that are in it whatever the patterns say
    digest: str
    idle: list[str]  # the patterns that match nothing
    blank: Sequence[str] = ()  # files outside it that are there all the same, but empty

    def among(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths that are in it."""
        listed, named = list(paths), set(self.paths)
        if "." in named:
            return listed
        selected = set(patterns.select(self.patterns, listed))
        folders = tuple(f"{path}/" for path in named)
        return [path for path in listed if path in selected or path in named or path.startswith(folders)]


class Rules(NamedTuple):
    """For a part that leaves whole packages out."""

    settings: Sequence[str]  # patterns of the only settings that are added to it
    present: Sequence[str]  # files that must exist


class CheckNeeds(NamedTuple):
    part: Part
    scripts: list[str]
    programs: list[str]
    packages: Sequence[str] = ()  # every folder of the workspace that its `package` is in
    build: str = ""  # a script that builds the packages that it depends on
    build_part: Part | None = None  # all that the script may see


class NoGraph(Exception):
    """The tool of a workspace cannot say what its packages are."""


class SetupNeeds(NamedTuple):
    """The setup in two stages: the dependency install that cl understands, and whatever else it does."""

    install: str = ""
    install_digest: str = ""  # of all that the install reads
    build: str = ""
    build_part: Part | None = None  # all that the build may see
    scripts: Sequence[str] = ()
    programs: Sequence[str] = ()
    idle: Sequence[str] = ()  # the patterns of `inputs` that match nothing
    builds_from_source: bool = False  # an installer is known to read the project's code
    is_narrowed: bool = False  # the build is first tried on less than the whole tree


def whole(project: Project, tree: str) -> Part:
    """All but `openspec/`, which Land rewrites."""
    return part_of(project, tree, patterns.EVERYTHING)


def part_of(
    project: Project, tree: str, wanted: Sequence[str], paths: Sequence[str] = (), rules: Rules | None = None
) -> Part:
    """What the patterns and paths name, with the tools' settings, the manifests, and what its links lead to."""
    question = ("part", tree, wanted, paths, rules)
    return project.cache.remember(question, lambda: _work_out(project, tree, wanted, paths, rules))


def cut(project: Project, tree: str, part: Part) -> str:
    """The tree that holds this part alone."""
    tops = {path.partition("/")[0] for path in part.paths}
    if tuple(part.patterns) == patterns.EVERYTHING and tops.isdisjoint((".", "openspec")):
        top = trees.children(project.git, tree)
        return trees.make(project.git, {name: entry for name, entry in top.items() if name != "openspec"})
    blank = dict.fromkeys(part.blank, trees.store(project.git, b"")) if part.blank else {}
    every = patterns.files_of(project, tree)
    seen = part.among(every)
    if len(seen) < len(every) / 2:
        return trees.of_files(project.git, {path: every[path] for path in seen} | blank)
    return trees.edited(project.git, tree, {**dict.fromkeys(every.keys() - seen), **blank})


def left_out(project: Project, tree: str, part: Part) -> list[str]:
    every = patterns.files_of(project, tree)
    return sorted(every.keys() - part.among(every))


def _work_out(project: Project, tree: str, wanted: Sequence[str], named: Sequence[str], rules: Rules | None) -> Part:
    matches, idle = patterns.digest_matches(project, tree, wanted)
    targets, submodules = _links_and_submodules(project, tree)
    paths = set(named)
    every: Mapping[str, trees.Entry] = {}
    if tuple(wanted) not in (patterns.EVERYTHING, ("**",)):
        every = patterns.files_of(project, tree)
    if rules:
        paths.update(patterns.matches_in(project, tree, tuple(rules.settings)))
    elif every:
        paths.update(_settings_for(wanted, named, _settings_in(project, tree)))
    paths.update(links.reached(targets, Part(list(wanted), list(paths), "", []).among(targets)))
    for submodule in submodules:
        if patterns.selects_inside(wanted, submodule) or any(f"{path}/".startswith(f"{submodule}/") for path in paths):
            paths.update((submodule, ".gitmodules"))
            idle = [pattern for pattern in idle if not patterns.selects_inside([pattern], submodule)]
    entries = {path: every.get(path) or patterns.entry_at(project, tree, path) for path in paths - {"."}}
    part = Part(list(wanted), sorted(paths), records.digest(matches, entries, "." in paths and tree), idle)
    present = every.keys() & rules.present if rules else set()
    if blank := sorted(present.difference(part.among(present))):
        return part._replace(digest=records.digest(part.digest, blank), blank=blank)
    return part


def _settings_for(wanted: Sequence[str], named: Sequence[str], settings: list[str]) -> list[str]:
    """Manifests count anywhere. A tool's settings count in the folders above and among the files that it is given."""
    roots = [patterns.root_of(pattern) for pattern in wanted if not pattern.startswith("!")]
    anywhere = any(not patterns.is_anchored(pattern) for pattern in wanted if not pattern.startswith("!"))
    above = {"", *(folder for path in (*roots, *named) for folder in trees.parents_of(f"{path}/"))}
    below = tuple(f"{root}/" for root in roots if root)
    manifests = set(patterns.select((*kinds.DEPENDENCY_MANIFESTS, *kinds.SETTINGS_FOLDERS), settings))
    return [
        path
        for path in settings
        if path in manifests or anywhere or posixpath.dirname(path) in above or path.startswith(below)
    ]


@lru_cache(4)
def _settings_in(project: Project, tree: str) -> list[str]:
    """They depend on the files' names alone, which neither an edit nor a landing changes as a rule."""
    names = [path for path in patterns.files_of(project, tree) if not path.startswith("openspec/")]
    return project.cache.remember(("settings", "\0".join(names)), lambda: kinds.settings_among(names))


@lru_cache(4)
def _links_and_submodules(project: Project, tree: str) -> tuple[dict[str, str], list[str]]:
    """Each link with the path that it leads to."""
    every = patterns.files_of(project, tree)
    return links.targets_of(project, every.with_mode(trees.LINK_MODE)), list(every.with_mode(trees.SUBMODULE_MODE))
