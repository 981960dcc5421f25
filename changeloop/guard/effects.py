"""What a tool call would do, and the marks that stand for text which cannot be known beforehand."""

from typing import NamedTuple

# Unicode keeps these characters for a program's own use. As marks inside plain strings they survive
# concatenation, variables, pipes and nested scripts.
UNKNOWN = "\ufdd0"  # any text at all
DOWNLOADED = "\ufdd1"  # any text, from the network
SOME_NAME = "\ufdd2"  # a number, a date or a file's name: unknown, but it cannot lead out of its folder

READ = "read"  # shows or copies a file
SEARCH = "search"  # the same for all that is below a folder
MENTION = "mention"  # hands a path to a program that may read it
READING = (READ, SEARCH, MENTION)
WRITE = "write"
DELETE = "delete"  # also moving away, and changing all that is below a folder
MOUNT = "mount"  # hands a folder to a container
ENTER = "enter"  # goes to a folder, so that what follows may act there
MOVE_REF = "move-ref"
COMMAND = "command"  # every program with its arguments, for the project's own rules
RUN = "run"  # a program that is not known to only read


class Effect(NamedTuple):
    kind: str  # one of the above, or a rule that applies whatever the situation
    subject: str


class PastLimit(Exception):
    """The command is too large or too deeply nested to be judged in good time."""


def is_unknown(text: str) -> bool:
    return UNKNOWN in text or DOWNLOADED in text


def is_literal(text: str) -> bool:
    return not is_unknown(text) and SOME_NAME not in text


def known_start(text: str) -> str:
    return text.replace(DOWNLOADED, UNKNOWN).partition(UNKNOWN)[0]


def derived_from(*sources: str | None) -> str:
    """Unknown text that was made from the sources. What is made from a download is still one."""
    return DOWNLOADED if any(source and DOWNLOADED in source for source in sources) else UNKNOWN


def shown(text: str, most: int = 160) -> str:
    plain = " ".join(text.replace(UNKNOWN, "…").replace(DOWNLOADED, "…").replace(SOME_NAME, "*").split())
    return plain if len(plain) <= most else plain[:most] + "…"
