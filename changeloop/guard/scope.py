"""What a shell knows at one point of a script, and the trace of what the script has done so far."""

import os
from collections.abc import Iterable

from tree_sitter import Node

from changeloop.guard.effects import DOWNLOADED, ENTER, SOME_NAME, UNKNOWN, Effect, PastLimit, derived_from, is_unknown

MOST_STEPS = 40_000
LONGEST_VALUE = 1_000_000

_HARMLESS = ("$", "!", "?", "#", "RANDOM", "SECONDS", "PPID", "UID", "EUID", "BASHPID", "HOSTNAME", "USER", "LOGNAME")
_XDG_FOLDERS = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}


class Trace:
    """Shared by a script and all its subshells."""

    def __init__(self) -> None:
        self.effects: dict[Effect, None] = {}
        self.files: dict[str, str] = {}  # the contents of those that the script itself writes
        self.links: dict[str, str] = {}  # those that the script itself makes
        self.depth = 0
        self._steps = 0

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise PastLimit(f"following it takes more than {MOST_STEPS:,} steps")


class Scope:
    def __init__(self, trace: Trace, variables: dict[str, str], functions: dict[str, Node]) -> None:
        self.trace = trace
        self.variables = variables
        self.functions = functions

    @classmethod
    def starting_in(cls, folder: str, home: str, temporary: str) -> "Scope":
        variables = dict.fromkeys(_HARMLESS, SOME_NAME)
        variables |= {f"XDG_{name}_HOME": f"{home}/{path}" for name, path in _XDG_FOLDERS.items()}
        variables |= {"PWD": folder, "HOME": home, "TMPDIR": temporary, "SHELL": "sh"}
        variables["."] = folder  # kept apart from $PWD, which a script can set to anything
        return cls(Trace(), variables, {})

    @property
    def folder(self) -> str:
        return self.variables["."]

    def value(self, name: str) -> str:
        return self.variables.get(name, UNKNOWN)

    def assign(self, name: str, value: str) -> None:
        self.variables[name] = value if len(value) <= LONGEST_VALUE else derived_from(value)

    def fork(self) -> "Scope":
        return Scope(self.trace, dict(self.variables), dict(self.functions))

    def merge(self, branches: Iterable["Scope"]) -> None:
        """Go on after one of the branches has run. What they disagree on is unknown."""
        outcomes = list(branches)
        for name in {name for branch in outcomes for name in branch.variables}:
            values = {branch.value(name) for branch in outcomes}
            self.variables[name] = values.pop() if len(values) == 1 else derived_from(*values)
        for branch in outcomes:
            self.functions |= branch.functions

    def enter(self, word: str) -> None:
        path = self.path(word)
        folder = path if is_unknown(path) else os.path.normpath(path)
        self.variables |= {"OLDPWD": self.folder, "PWD": folder, ".": folder}
        self.note(ENTER, folder)

    def path(self, word: str) -> str:
        """Absolute, unless it starts with something unknown, and through the links that the script has made."""
        path = word if word.startswith(("/", UNKNOWN, DOWNLOADED)) else f"{self.folder}/{word}"
        for link, target in reversed(self.trace.links.items()):
            plain = path.replace("/./", "/")
            if plain.startswith(f"{link}/"):
                path = target + plain[len(link) :]
        return path

    def note(self, kind: str, subject: str) -> None:
        self.trace.spend(1 + len(subject) // 2000)
        self.trace.effects[Effect(kind, subject)] = None

    def touch(self, kind: str, words: Iterable[str], *, follow: bool = True) -> None:
        for word in words:
            if word and word != "-":
                path = self.path(word)
                self.note(kind, self.trace.links.get(os.path.normpath(path), path) if follow else path)

    def content(self, word: str) -> str | None:
        """Of a file that the script itself wrote."""
        return self.trace.files.get(os.path.normpath(self.path(word)))

    def store(self, word: str, content: str, *, append: bool = False) -> None:
        before = (self.content(word) or "") if append else ""
        self.trace.files[os.path.normpath(self.path(word))] = (before + content)[:LONGEST_VALUE]
