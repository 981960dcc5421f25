"""The files of the repository that a command may run, as far as its words tell."""

import re

from changeloop.contract import kinds
from changeloop.contract.schema import Check

# A look-ahead, because the program after a `;` may be the interpreter of the next one.
_STARTED = r"(?:^|[;&|(\n]|\b(?:sh|bash|zsh|python[\d.]*|node|ruby|perl) )(?=\s*(?:\./)?([\w./-]+))"
_READ_BY = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile",), "nox": ("noxfile.py",)}


def started_by(check: Check) -> list[str]:
    """The paths that its commands start as programs."""
    paths = re.findall(_STARTED, _text(check))
    return [path for path in dict.fromkeys(paths) if not path.startswith(("/", "-")) and ".." not in path]


def of_check(check: Check) -> list[str]:
    """Those, and the files that `python -m` would find before any installed module."""
    return [*started_by(check), *_files_of(re.findall(r"python[\d.]* +-m +([\w.]+)", _text(check)))]


def named_in(command: str | list[str]) -> set[str]:
    """Any word that could be a script, for a person's attention rather than for a key."""
    words = {word.removeprefix("./") for word in re.split(r"""[\s;&|()<>='"]+""", kinds.command_text(command))}
    return {*words, *_files_of(list(words)), *(file for word in words for file in _READ_BY.get(word, ()))}


def _text(check: Check) -> str:
    return "\n".join(map(kinds.command_text, kinds.commands_of(check))).replace("'", "").replace('"', "")


def _files_of(modules: list[str]) -> list[str]:
    return [module.replace(".", "/") + end for module in modules for end in (".py", "/__main__.py")]
