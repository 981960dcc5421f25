"""What some commands start: the repository's scripts, and the machine's programs.

Shell scripts, makefiles and package.json's scripts are followed. What a program starts by itself cannot be seen.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from changeloop.contract import task_runners
from changeloop.contract.shell_syntax import Command, as_script, commands_in, path_in
from changeloop.contract.tree_files import TreeFiles

_WRAPPERS = r"env|exec|command|time|timeout|nice|nohup|xargs|xvfb-run|cross-env|setsid|stdbuf|sudo|npx|c8|nyc"
_MANAGERS = r"uv|poetry|pdm|pipenv|hatch|bundle|npm|pnpm|yarn"  # they wrap what follows `run` or `exec`
_SHELLS = r"sh|bash|dash|zsh|\.|source"
_INTERPRETERS = r"python[\d.]*|node|tsx|ruby|perl|php"
_IMPLIED = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "npx"), ("node",)),
    **dict.fromkeys(("uv", "uvx", "poetry", "pdm", "pipenv", "tox", "nox", "hatch"), ("python*",)),
    **dict.fromkeys(("mvn", "mvnw", "gradle", "gradlew"), ("java",)),
    **dict.fromkeys(("make", "cmake"), ("cc", "c++")),
    "cargo": ("rustc",),
    "bundle": ("ruby",),
}
_IN_EVERY_VENV = r"(python|pip)[\d.]*|pytest"


class Calls(NamedTuple):
    scripts: list[str]  # tracked files
    programs: list[str]  # names to be found on the PATH, and absolute paths
    source: str  # of the commands, and of every script and task that they may start
    text: str  # the commands that they come to, one a line and in order, without the tasks that nothing asks for


def calls_of(files: TreeFiles, commands: Iterable[str | list[str]]) -> Calls:
    scripts = list(map(as_script, commands))
    starts = [start for script in scripts for start in commands_in(script)]
    walk = _Walk(files, every_task=True)
    lines = [*scripts, *walk.follow(starts), *map(files.text, sorted(walk.scripts))]
    steps = _Walk(files, every_task=False).follow(starts)
    return Calls(sorted(walk.scripts), sorted(walk.programs), "\n".join(lines), "\n".join(steps))


class _Walk:
    def __init__(self, files: TreeFiles, *, every_task: bool) -> None:
        self.scripts: set[str] = set()
        self.programs: set[str] = set()
        self._files = files
        self._every_task = every_task
        self._is_in_venv = False

    def follow(self, commands: list[Command]) -> list[str]:
        """Puts a script's commands in the place of the one that starts it."""
        waiting, seen, lines = commands[::-1], set(), []
        while waiting:
            command = waiting.pop()
            line = " ".join(command.words).replace("\n", " ")
            if line and (line, command.folder) not in seen and (inner := list(self._inside(command))):
                seen.add((line, command.folder))
                waiting += reversed(inner)
            else:
                lines.append(line)
        return lines

    def _inside(self, command: Command) -> Iterator[Command]:
        (program, *arguments), folder = command
        name = posixpath.basename(program)
        yield from self._program(program, folder)
        makefiles, tasks = task_runners.tasks_of(self._files, command, every_task=self._every_task)
        self.scripts.update(makefiles)
        yield from tasks
        if re.fullmatch(_SHELLS, name):
            yield from self._shell(arguments, folder)
        elif re.fullmatch(_INTERPRETERS, name):
            self._interpreted(arguments, folder)
        elif re.fullmatch(_WRAPPERS, name):
            yield from self._wrapped(arguments, folder)
        elif re.fullmatch(_MANAGERS, name):
            for verb, *rest in _from_each_operand(arguments):
                if verb in ("run", "exec"):
                    yield from self._wrapped(rest, task_runners.folder_of(command))

    def _program(self, word: str, folder: str) -> Iterator[Command]:
        self.programs.update(_IMPLIED.get(posixpath.basename(word), ()))
        if "node_modules/.bin/" in word:
            self.programs.add("node")
        elif "/" not in word or word.startswith(("/", "~")):
            if not (self._is_in_venv and re.fullmatch(_IN_EVERY_VENV, word)):
                self.programs.add(word)
        elif text := self._script(folder, word):
            shebang = re.match(r"#! *(/.*)", text)
            interpreter = shebang[1].split() if shebang else ["sh"]
            self.programs.update(interpreter)
            if not word.endswith(".py") and any(re.fullmatch(rf"(.*/)?({_SHELLS})", each) for each in interpreter):
                yield from commands_in(text, folder)

    def _wrapped(self, arguments: list[str], folder: str) -> Iterator[Command]:
        self._interpreted(arguments, folder)  # as in `uv run lint.py`
        for words in _from_each_operand(arguments):
            yield from self._inside(Command(words, folder))

    def _shell(self, arguments: list[str], folder: str) -> Iterator[Command]:
        flags = [position for position, word in enumerate(arguments) if re.fullmatch(r"-[a-z]*c[a-z]*", word)]
        for operand, *_ in _from_each_operand(arguments[min(flags, default=0) :]):
            if flags:
                yield from commands_in(operand, folder)
            elif operand.endswith("bin/activate"):
                self._is_in_venv = True
                yield from self._program(operand.removesuffix("activate") + "python", folder)
        for operand, *_ in _from_each_operand(arguments):
            yield from commands_in(self._script(folder, operand), folder)

    def _interpreted(self, arguments: list[str], folder: str) -> None:
        for operand, *_ in _from_each_operand(arguments):
            self._script(folder, operand)
            if "-m" in arguments:  # a file of that name is found before any installed module
                for end in (".py", "/__main__.py"):
                    self._script(folder, operand.replace(".", "/") + end)

    def _script(self, folder: str, word: str) -> str:
        """Notes a tracked file, and gives its text."""
        path = path_in(folder, word)
        if self._files.has(path):
            self.scripts.add(path)
        return self._files.text(path)


def _from_each_operand(arguments: list[str]) -> Iterator[list[str]]:
    """The words from each one that may be the first operand. One after an option may be that, or the option's value."""
    for position, word in enumerate(arguments):
        if not re.match(r"[-+]|\d[\d.]*[smhd]?$|\w+=\S*$|\{\}", word):
            yield arguments[position:]
            if not position or not re.fullmatch(r"[-+]-?\w[\w-]*", arguments[position - 1]):
                return
