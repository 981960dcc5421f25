"""Expected failures as data, so that one object feeds both the terminal and `--json`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self


class Problem(NamedTuple):
    """A fault at one place in a file that a person wrote."""

    file: str
    line: int | None
    message: str
    fix: str

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Refusal(Exception):
    """`cl` will not or cannot go on, and nothing was lost."""

    exit_code = 1

    def __init__(self, code: str, message: str, fix: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fix = fix
        self.problems = list(problems)
        self.answer: dict[str, Any] = {}

    def showing(self, answer: Mapping[str, Any]) -> Self:
        """The refusal, together with the state of things that explains it."""
        self.answer = dict(answer)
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
    from difflib import get_close_matches

    known = list(choices)
    near = get_close_matches(word, known, 1)
    return f"Did you mean `{near[0]}`?" if near else f"The choices are: {listing(known, 20)}."


def listing(items: Iterable[str], most: int = 3) -> str:
    """A few of the items for a message, and how many more there are."""
    every = list(items)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")
