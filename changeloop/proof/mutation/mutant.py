"""A changed file with one thing made wrong."""

from typing import Literal, NamedTuple

Kind = Literal["boundary", "condition", "constant", "return", "statement"]  # the likeliest mistakes first


class Edit(NamedTuple):
    kind: Kind
    start: int  # in bytes
    end: int
    replacement: bytes


class Mutant(NamedTuple):
    path: str
    line: int
    content: bytes | None  # None deletes the file
