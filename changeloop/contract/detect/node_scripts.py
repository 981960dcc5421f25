"""Finds the test runner in package.json's scripts, and has it write a report."""

import fnmatch
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from changeloop.contract.detect.ecosystem import REPORT, Check
from changeloop.contract.detect.folder import Folder
from changeloop.contract.tree_files import Table, dig


class _Runner(NamedTuple):
    report: str
    options: str
    files: str = "{files}"


_JEST = _Runner("jest", f"--json --outputFile={REPORT}", "--runTestsByPath {files}")
_NODE_TO_LOG = "--test-reporter=spec --test-reporter-destination=stdout"
_NODE = _Runner("junit", f"--test {_NODE_TO_LOG} --test-reporter=junit --test-reporter-destination={REPORT}")
_RUNNERS = {
    "vitest": _Runner("junit", f"run --reporter=default --reporter=junit --outputFile.junit={REPORT}"),
    "jest": _JEST,
    "react-scripts": _JEST._replace(options=f"test {_JEST.options}"),
    "mocha": _Runner("junit", f"--reporter xunit --reporter-option output={REPORT}"),
    "tape": _Runner("tap", ""),
    "tap": _Runner("tap", "--reporter=tap"),
    "ava": _Runner("tap", "--tap", ""),  # its titles depend on which files run together
    "node": _NODE,
    "tsx": _NODE,
}

IN_EVERY_PACKAGE = (
    r"\b(npm|pnpm|yarn)\b((?! -- ).)* (--workspaces?|-ws?|--recursive|-r|--filter|-F|workspaces)\b"
    r"|\b(turbo|lerna|nx|wsrun) "
)

_RUN_SEVERAL = ("run-s", "run-p", "npm-run-all", "run")
_WORD = re.compile(r"""(?:[^\s'"]|'[^']*'|"[^"]*")+""")
_CALL = re.compile(r"\b(?:npm|pnpm|yarn) +(?:(?:run|run-script|-s|--silent) +)*([\w:.-]+)(?: +--(?= |$))?(.*)")
_BUILD = re.compile(r"(build|compile)\b")
_SETTING = re.compile(r"[A-Za-z_]\w*=")
_REPORTER = r"-R|--reporters?|--reporter-options?|--outputFile\S*|--test-reporter(?:-destination)?"
# Coverage thresholds fail a run of a few files, and watching never ends.
_DROPPED = re.compile(rf" (?:(?:{_REPORTER})[= ]\S+|-R\w+|--test|--watch(?:All)?|--coverage\S*|--json|--tap)(?= |$)")
_TAKES_A_FILE = ("-c", "--config", "-r", "--require", "--import", "--loader", "--file", "--dir", "--root", "--exclude")


def steps(scripts: Table, name: str, callers: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each command that running a script comes to, with the script that it stands in."""
    for script in () if name in callers else (f"pre{name}", name, f"post{name}"):
        for command in _commands(scripts, script):
            call = _CALL.search(command)
            if not call or call[1] not in scripts or re.search(IN_EVERY_PACKAGE, command):
                yield script, command
                continue
            settings = filter(_SETTING.match, _WORD.findall(command[: call.start()]))
            before = "".join(f"{setting} " for setting in settings)
            for inner, step in steps(scripts, call[1], (*callers, name)):
                yield inner, before + step + (call[2] if inner == call[1] else "")


def _commands(scripts: Table, name: str) -> Iterator[str]:
    for command in filter(None, map(str.strip, dig(scripts, str, name).split("&&"))):
        program, *words = command.split()
        wanted = [word.strip("'\"") for word in words if not word.startswith("-")] if program in _RUN_SEVERAL else []
        named = [fnmatch.filter(scripts, word) for word in wanted]
        yield from (f"npm run {each}" for names in named for each in names) if named and all(named) else [command]


def reporting_check(folder: Folder, scripts: Table, manager: str, launcher: str) -> Check | None:
    """The first known runner that `test` reaches, after the builds that come before it."""
    builds: dict[str, None] = {}
    called: set[str] = set()  # by those builds
    for script, command in steps(scripts, "test"):
        if command.startswith("cd "):
            return None
        if check := _runner_check(folder, command, launcher):
            before = "".join(f"{build} && " for build in builds)
            return check._replace(run=before + check.run, run_tests=check.run_tests and before + check.run_tests)
        if script not in called and (_BUILD.match(script) or _compiles(command)):
            is_part_of_test = "test" in script.split(":")[0]
            as_it_is = command if _CALL.match(command) else launcher + command
            builds[as_it_is if is_part_of_test else f"{manager} run {script}"] = None
            called.update(() if is_part_of_test else (inner for inner, _ in steps(scripts, script)))
    return None


def _compiles(command: str) -> bool:
    builds_packages = re.search(IN_EVERY_PACKAGE, command) and "build" in command.split()
    return bool(builds_packages) or (command.startswith("tsc") and "--noEmit" not in command)


def _runner_check(folder: Folder, command: str, launcher: str) -> Check | None:
    words = _WORD.findall(command.partition(" | ")[0])  # what follows a pipe only prettifies
    names = [word.rpartition("/")[2].lstrip("_").removesuffix(".js") for word in words]
    known = (at for at, name in enumerate(names) if name in _RUNNERS and (_RUNNERS[name] != _NODE or "--test" in words))
    position = next(known, None)
    if position is None or re.search(r"[;>`]|\|\||\$\(", command):
        return None
    name, arguments = names[position], words[position + 1 :]
    if name in ("vitest", "react-scripts") and arguments[:1] in (["run"], ["watch"], ["test"]):
        arguments = arguments[1:]
    arguments = _WORD.findall(_DROPPED.sub("", " " + " ".join(arguments)))
    program = _program(words[: position + 1], names[: position + 1], launcher)
    runner = _RUNNERS[name]
    start = [*filter(_SETTING.match, words[:position]), program, *runner.options.split()]
    options = [word for before, word in pairwise(["", *arguments]) if not _selects(before, word, folder)]
    some_files = " ".join([*start, *options, runner.files]) if runner.files else ""
    return Check(" ".join([*start, *arguments]), runner.report, some_files)


def _program(words: list[str], names: list[str], launcher: str) -> str:
    """What starts the runner, which is the last of the words."""
    is_yarn = launcher == "yarn "
    if "node" in names:  # with its own options, such as --experimental-vm-modules
        node = ["node", *words[names.index("node") + 1 :]]
        return " ".join(["yarn", *node] if is_yarn else node)  # under Plug'n'Play, plain node finds no package
    if is_yarn and not {"-T", "--top-level"}.isdisjoint(words):  # only the root depends on it
        return f"yarn run --top-level {names[-1]}"
    return launcher + names[-1]


def _selects(before: str, word: str, folder: Folder) -> bool:
    """Whether the argument chooses test files."""
    if word.startswith("-") or before in _TAKES_A_FILE:
        return False
    path = word.strip("'\"").removeprefix("./").rstrip("/")
    return "*" in path or any(f"{file}/".startswith((f"{path}/", f"{path}.")) for file in folder.files)
