"""One place in the code that looks written for a test. It is apart from the parsers, which `status` must not load."""

from typing import Literal, NamedTuple

Trick = Literal["input", "constant", "calls", "equality", "nudge", "unread", "hidden"]


class Suspicion(NamedTuple):
    trick: Trick
    is_strong: bool
    path: str
    line: int
    code: str
    test_path: str = ""
    test_line: int = 0
    test: str = ""
