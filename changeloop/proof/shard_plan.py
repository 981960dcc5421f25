"""Dividing a suite among its shards.

Only `run` knows which files have tests. So the list is that of its last pass, and wherever an edit since then could
have changed the list in a way that cl cannot follow, `run` is used again.
"""

import heapq
import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from changeloop.contract import kinds, needs, patterns
from changeloop.contract.calls import calls_of
from changeloop.contract.tree_files import TreeFiles
from changeloop.git import trees
from changeloop.proof import timings
from changeloop.proof.job import Job, fit_a_command
from changeloop.store.project import Project

_MARKS_A_TEST_FILE = r"^test[_-]?|[._-](?:test|spec)s?(?=\.)|\.\w+$"
_SIGNS_OF_TESTS = (
    rb">>>",
    rb"import\.meta\.vitest",
    rb"\bdef test",
    rb"\bclass Test",
    rb"(?m)^\s*(test|it|describe)\(",
)
# These choose files, share them out or set how much is printed, so the two commands may differ in them.
_NEEDLESS_OPTION = (
    r" (--continue-on-collection-errors|--quiet|--verbose|-[qv]+"
    r"|(--ignore|--ignore-glob|--numprocesses|--dist|-n)[= ]?\S+)(?!\S)"
)


class Plan(NamedTuple):
    shards: list[list[str]]
    known: Mapping[str, int] = {}  # each file that had tests last time, with the least number that it must have now
    obstacle: str = ""  # why there are no shards


def plan(project: Project, job: Job) -> Plan:
    if obstacle := unlike_run(TreeFiles(project, job.tree), job.check.run, job.check.run_tests or ""):
        return Plan([], obstacle=obstacle)
    last = timings.last(project, job)
    if not last.files or not trees.exists(project.git, last.tree):
        return Plan([], obstacle="no earlier pass has named its test files")
    found = needs.of_check(project, job.config, job.check, job.tree)
    diff = trees.differences(project.git, last.tree, job.tree)
    unknown = [path for path in found.part.among(diff) if path not in last.files]
    shapes = set(map(_shape, last.files))
    named_as_tests = kinds.test_files(job.config.tests, unknown)
    added = [path for path in named_as_tests if not diff[path].old and _shape(path) in shapes]
    others = [path for path in unknown if path not in added and diff[path].new]
    steering = [*kinds.settings_among(diff), *(path for path in found.scripts if path in diff)]
    if doubts := steering or _may_have_tests(project, job, last, others):
        return Plan([], obstacle=f"{doubts[0]} may change which tests there are")
    tracked = patterns.files_of(project, job.tree)
    if untracked := [path for path in last.files if path not in tracked and path not in diff]:
        return Plan([], obstacle=f"{untracked[0]} is not a tracked file")
    known = {path: seconds for path, seconds in last.files.items() if path in tracked}
    usual = sum(last.files.values()) / len(last.files)
    shards = _balanced(known | dict.fromkeys(added, usual), job.check.shards or 1)
    if not all(map(fit_a_command, shards)):
        return Plan([], obstacle="a shard would have more files than one command can take")
    return Plan(shards, {path: 1 if path in diff else last.counts.get(path, 1) for path in known})


def unlike_run(files: TreeFiles, run: str | list[str], run_tests: str | list[str]) -> str:
    """How the two differ, so that a pass of the shards would not be one of `run`."""
    whole, part = (_steps(files, command) for command in (run, run_tests))
    if len(whole) > len(part):
        return "`run` has more steps than `run_tests`"
    in_whole, in_part = _words(run, whole), _words(run_tests, part)
    if lacking := [word for word in in_whole if word not in in_part and not _names_tests(files, word)]:
        return f"`run` has `{lacking[0]}`, and `run_tests` does not"
    extra = (word for word in in_part if word not in in_whole and "{files}" not in word)
    return next(
        (f"`run_tests` has `{word}`, and `run` does not" for word in extra if word not in ("--", '"$@"', "$@")), ""
    )


def _words(command: str | list[str], steps: list[str]) -> list[str]:
    """With the variables that it sets, which its steps leave out."""
    variables = re.findall(r"(?<!\S)[A-Z_]+=\S*", kinds.command_text(command))
    return [*variables, *re.sub(_NEEDLESS_OPTION, " ", " ".join(steps)).split()]


def _names_tests(files: TreeFiles, word: str) -> bool:
    """A path or a pattern, whose place `{files}` takes."""
    return word in (".", "./") or "*" in word or bool(files.entry(posixpath.normpath(word)))


def _steps(files: TreeFiles, command: str | list[str]) -> list[str]:
    steps = calls_of(files, [command]).text.splitlines()
    return [step for step in steps if step and not re.match(r"(echo|printf)\b", step)]


def _shape(path: str) -> tuple[str, ...]:
    folder, name = posixpath.split(path)
    return folder, *re.findall(_MARKS_A_TEST_FILE, name)


def _may_have_tests(project: Project, job: Job, last: timings.Timing, paths: list[str]) -> list[str]:
    """Of files that had none. One that already looked as if it had some is one that the runner passes over."""
    endings = {posixpath.splitext(path)[1] for path in last.files}
    alike = [path for path in paths if posixpath.splitext(path)[1] in endings or re.search(kinds.CODE, path)]
    was, now = TreeFiles(project, last.tree), TreeFiles(project, job.tree)
    doubts = kinds.test_files(job.config.tests, alike)
    if len(kinds.test_files(job.config.tests, last.files)) < len(last.files):  # the project has its own names
        doubts += (path for path in alike if not was.has(path))
    if not doubts:
        old, new = (_signs_of_tests(files, paths) for files in (was, now))
        doubts += sorted(path for path, _ in new - old)
    return doubts


def _signs_of_tests(files: TreeFiles, paths: list[str]) -> set[tuple[str, bytes]]:
    every = patterns.files_of(files.project, files.tree)
    entries = {path: every[path] for path in paths if path in every and every[path].mode != trees.SUBMODULE_MODE}
    contents = trees.read(files.project.git, entries)
    return {(path, sign) for path in contents for sign in _SIGNS_OF_TESTS if re.search(sign, contents[path])}


def _balanced(seconds: Mapping[str, float], count: int) -> list[list[str]]:
    """The longest file first, each to the shard that has least so far."""
    shards: list[tuple[float, int, list[str]]] = [(0, number, []) for number in range(min(count, len(seconds)))]
    for path in sorted(seconds, key=lambda path: (-seconds[path], path)):
        total, number, files = shards[0]
        files.append(path)
        heapq.heapreplace(shards, (total + max(seconds[path], 1e-6), number, files))
    return sorted(sorted(files) for _, _, files in shards)
