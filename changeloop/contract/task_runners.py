"""The commands that `make`, `just`, `npm run` and their like come to."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from changeloop.contract.shell_syntax import Command, commands_in, path_in
from changeloop.contract.tree_files import TreeFiles, dig

_RECIPE_FILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--dir", "--cwd")
_FILE_OPTIONS = ("-f", "--file", "--makefile", "--justfile")
_JOINED_TO_ITS_VALUE = r"\0(?:(-[Cf])(?=[\w./])|(--directory|--prefix|--dir|--cwd|--\w*file)=)"
# With these, one task's failure does not end the run, or the tasks are those of other packages.
_OUT_OF_ORDER = r"-[a-z]*[kjwrF]|--(keep-going|jobs|workspace|recursive|filter)"
_RULE = r"(?m)^([\w./ -]+)::?(?![:=])([^#\n]*).*((?:\n(?:[ \t#].*)?$)*)"


def tasks_of(files: TreeFiles, command: Command, *, every_task: bool) -> tuple[list[str], list[Command]]:
    """The makefiles, and the commands of every task or only of those that it names, if their order is known."""
    name, folder = posixpath.basename(command.words[0]), folder_of(command)
    if not every_task and any(re.match(_OUT_OF_ORDER, word) for word in _own_words(command)):
        return [], []
    names = [word for word in operands_of(command) if "=" not in word]
    if name in _RECIPE_FILES:
        found = _makefiles(files, folder, _values(command, _FILE_OPTIONS) or _RECIPE_FILES[name])
        text = "\n".join(map(files.text, found)).replace("\\\n", " ")
        # A variable's value is often the program, as in `PYTHON ?= python3`.
        lines = re.findall(r"(?m)^(?:[ \t]+|\w+ *[?:]?= *)(\S.*)", text) if every_task else _recipes(text, names, set())
        lines = [re.sub(r"\$[({](\w+)[)}]", r"$\1", line).replace("$MAKE", "make").lstrip(" \t@+-") for line in lines]
    elif name in ("npm", "pnpm", "yarn"):
        found, scripts = [], dig(files.parsed(path_in(folder, "package.json")), dict, "scripts")
        named = [word for word in names if word not in ("run", "run-script")][:1]
        wanted = scripts if every_task else [prefix + each for each in named for prefix in ("pre", "", "post")]
        lines = [str(scripts[each]) for each in wanted if each in scripts]
    else:
        return [], []
    return found, [inner for line in lines for inner in commands_in(line, folder)]


def folder_of(command: Command) -> str:
    return path_in(command.folder, posixpath.join("", *_values(command, _FOLDER_OPTIONS)))


def operands_of(command: Command) -> list[str]:
    pairs = pairwise(_own_words(command))
    return [word for before, word in pairs if word[:1] != "-" and before not in (*_FOLDER_OPTIONS, *_FILE_OPTIONS)]


def _values(command: Command, options: Sequence[str]) -> list[str]:
    return [value for option, value in pairwise(_own_words(command)) if option in options]


def _own_words(command: Command) -> list[str]:
    """Up to `--`, with a file or folder as a word of its own."""
    line = "\0".join(takewhile(lambda word: word != "--", command.words))
    return re.sub(_JOINED_TO_ITS_VALUE, "\0\\1\\2\0", line).split("\0")


def _makefiles(files: TreeFiles, folder: str, names: Sequence[str]) -> list[str]:
    found = [path for name in names if files.has(path := path_in(folder, name))]
    for makefile in found:  # the list grows
        for name in " ".join(re.findall(r"(?m)^-?include +(.*)", files.text(makefile))).split():
            if (path := path_in(folder, name)) not in found and files.has(path):
                found.append(path)
    return found


def _recipes(text: str, targets: list[str], seen: set[str]) -> list[str]:
    """The lines that making these targets runs, or making the first one of the file."""
    rules, lines = re.findall(_RULE, text), []
    for target in targets or [names.split()[0] for names, _, _ in rules if names[0] not in ". "][:1]:
        own = [rule for rule in rules if target in rule[0].split() and target not in seen]
        seen.add(target)
        for needed in " ".join(needs for _, needs, _ in own).split():
            lines += [needed] if "$" in needed else _recipes(text, [needed], seen)
        lines += [line for _, _, recipe in own for line in recipe.splitlines()]
    return lines
