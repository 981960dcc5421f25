"""Expected failures as data, so that one object feeds both the terminal and `--json`."""

from collections.abc import Sequence
from typing import NamedTuple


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


class Invalid(Refusal):
    """Bad usage, or a file that is not valid."""

    exit_code = 2

    @classmethod
    def of(cls, code: str, problems: Sequence[Problem]) -> "Invalid":
        first, *others = problems
        more = f" (and {len(others)} more)" if others else ""
        return cls(code, f"{first.place}: {first.message}{more}", first.fix, problems)
