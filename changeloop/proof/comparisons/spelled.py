"""What a file's text tells about its tests of one name. It is apart from the parsers, which `status` must not load."""

from typing import Literal, NamedTuple

Reach = Literal["none", "own", "any"]  # of an edit to a test file: the old tests that it could make pass


class Spelled(NamedTuple):
    digest: str
    hollow: int  # how many use nothing but constants
    solid: int

    @property
    def is_hollow(self) -> bool:
        return not self.solid
