"""Expected failures as data, so that one object feeds both the terminal and `--json`."""

import difflib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self


class Problem(NamedTuple):
    """A fault at one place in a file that a person wrote."""

    file: str
    line: int | None
    message: str
    fix: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Error(NamedTuple):
    """Why a command did not do what was asked. An answer that has one ends with its exit code."""

    code: str
    message: str
    fix: str
    problems: Sequence[Problem] = ()
    exit_code: int = 1


class Refusal(Exception):
    """`cl` will not or cannot go on, and nothing was lost."""

    exit_code = 1

    def __init__(
        self, code: str, message: str, fix: str, problems: Sequence[Problem] = (), *, command: str = ""
    ) -> None:
        """`command` is the next step, where there is one. The fix shows it in the place of `{command}`."""
        super().__init__(message)
        self.code = code
        self.message = message
        self.fix = fix.replace("{command}", command) if command else fix
        self.problems = list(problems)
        self.command = command
        self.answer: object = None

    @property
    def error(self) -> Error:
        return Error(self.code, self.message, self.fix, self.problems, self.exit_code)

    def showing(self, answer: object) -> Self:
        """The refusal, together with the state of things that explains it."""
        self.answer = answer
        return self


class Invalid(Refusal):
    """Bad usage, or a file that is not valid."""

    exit_code = 2

    @classmethod
    def of(cls, code: str, problems: Sequence[Problem]) -> "Invalid":
        first, *others = problems
        more = f" (and {len(others)} more)" if others else ""
        return cls(code, f"{first.place}: {first.message}{more}", first.fix, problems)


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    known = list(choices)
    near = difflib.get_close_matches(word, known, 1)
    return f"Did you mean `{near[0]}`?" if near else f"The choices are: {listing(known, 20)}."


def listing(items: Iterable[str], most: int = 3) -> str:
    """A few of the items for a message, and how many more there are."""
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def how_to_install(extra: str) -> str:
    return f"In your clone of changeloop, run `uv tool install '.[{extra}]'`, or the same with pip."
