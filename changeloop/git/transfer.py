"""Carrying git objects from one repository to another, as a pack."""

from collections.abc import Iterable

from changeloop.git.process import Git


def pack(git: Git, objects: Iterable[str], without: Iterable[str] = ()) -> bytes:
    """The trees or commits with all that they hold, less what the receiver has in `without`."""
    lines = [*objects, *(f"^{held}" for held in without)]
    return git.start("pack-objects", "--revs", "--stdout", "--quiet").succeed("\n".join([*lines, ""]).encode()).out


def unpack(git: Git, packed: bytes) -> None:
    is_small = int.from_bytes(packed[8:12]) < 100  # git's own rule for keeping objects loose
    git.run(*(("unpack-objects", "-q") if is_small else ("index-pack", "--stdin")), stdin=packed)
