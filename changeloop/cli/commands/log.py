"""`cl log`."""

from collections import deque
from collections.abc import Iterable
from typing import Annotated, NamedTuple

import typer

from changeloop.cli import text
from changeloop.cli.command import LOOKING, Limit, Only, command, limit_of, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.store import ledger
from changeloop.store.records import Json

_SHOWN_FIELDS = (
    "check purpose status state name by level via reason why commit cause verdict command agent ending file text"
)

Verify = Annotated[bool, typer.Option("--verify", help="Check that no entry was edited, removed or cut off.")]


class Log(NamedTuple):
    entries: list[Json]  # as the ledger stores them


class Verification(NamedTuple):
    verified: bool
    count: int  # type: ignore[assignment]
    faults: list[str]


def _view(answer: Log | Verification) -> Iterable[str]:
    if isinstance(answer, Verification):
        noun = "entry" if answer.count == 1 else "entries"
        return answer.faults or [f"The ledger is intact: {answer.count:,} {noun}."]
    rows = []
    for entry in answer.entries:
        details = " ".join(str(entry[name]) for name in _SHOWN_FIELDS.split() if entry.get(name))
        rows.append([str(entry["time"]), str(entry["event"]), str(entry["change"] or ""), text.one_line(details)])
    return list(text.table(rows)) or ["The ledger is empty."]


@command(root, "log", _view, LOOKING)
def log(run: Invocation, change_id: Only = None, verify: Verify = False, limit: Limit = None) -> Log | Verification:
    """Show the ledger of runs, decisions and landings."""
    if not verify:
        entries = (entry for entry in ledger.entries(run.project) if change_id in (None, entry["change"]))
        return Log(list(deque(entries, limit_of(run, limit))))
    count, faults = ledger.verify(run.project)
    answer = Verification(not faults, count, faults)
    if faults:
        raise Refusal("ledger-broken", "The ledger has been tampered with.", "Find out who changed it.").showing(answer)
    return answer
