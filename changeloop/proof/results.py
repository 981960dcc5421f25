"""What a report says about single tests."""

from typing import Literal, NamedTuple

Outcome = Literal["pass", "fail", "skip", "unloaded"]


class Result(NamedTuple):
    """One test in one run. With the outcome `unloaded` it stands for a whole file that did not load."""

    file: str  # relative to the repository; empty where the runner does not tell
    suite: str  # nested suites are joined by `::`
    name: str  # parameters follow in square brackets
    outcome: Outcome
    message: str = ""
    line: int | None = None
    retried: bool = False  # it passed only after failing in the same run

    @property
    def id(self) -> str:
        return "::".join(part for part in (self.file, self.suite, self.name) if part)

    @property
    def function(self) -> str:
        """The name without its parameters."""
        return (self.name.partition("[")[0] or self.name) if self.name.endswith("]") else self.name
