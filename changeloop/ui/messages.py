"""What the page, the server and a worker say to each other."""

import json
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from changeloop.errors import Error
from changeloop.store.codec import to_json

Verb = Literal[
    "accept", "approve", "reject", "waive", "revoke", "renew", "answer", "comment", "reply", "seen", "unseen",
    "prove", "land", "undo", "resume", "abort",
]  # fmt: skip

# These outlive their request, and tell their progress. Each has the words for doing it to a change.
SLOW: dict[Verb, str] = {
    "prove": "proving {}",
    "land": "landing {}",
    "undo": "taking {} back",
    "resume": "finishing a Land",
    "abort": "aborting a Land",
}


class Viewer(NamedTuple):
    name: str = ""  # of the person who may decide
    why_read_only: str = ""


class Shown(NamedTuple):
    """What a page showed of a change, to which a decision is bound."""

    snapshot: str = ""  # of a landed change, its commit
    base: str = ""
    terms: str = ""


class Act(NamedTuple):
    verb: Verb
    change: str = ""
    shown: Shown = Shown()
    text: str = ""
    name: str = ""  # of the thing to waive, or a percent-encoded path
    basis: str = ""  # of that thing, or the version of that file
    number: int = 0  # of a question or a comment
    line: int = 0
    end_line: int = 0
    side: Literal["old", "new"] = "new"


class Task(NamedTuple):
    """A view to render, or else an act."""

    viewer: Viewer
    view: str = ""
    query: Mapping[str, str] = {}
    act: Act | None = None


class Outcome(NamedTuple):
    message: str
    code: str = ""  # of the error, if it is one
    fix: str = ""
    details: Sequence[str] = ()

    @classmethod
    def of(cls, error: Error) -> "Outcome":
        places = [f"{problem.place}: {problem.message}" for problem in error.problems]
        return cls(error.message, error.code, error.fix, places)


class Step(NamedTuple):
    """One line of progress. A later one with the same label takes its place."""

    label: str
    detail: str = ""
    status: str = ""


class Reply(NamedTuple):
    """One line from a worker. All but the last are steps."""

    step: Step | None = None
    outcome: Outcome | None = None
    body: str = ""
    status: int = 200


def as_line(message: Task | Reply) -> bytes:
    return json.dumps(to_json(message)).encode() + b"\n"
