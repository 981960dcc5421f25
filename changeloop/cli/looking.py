"""Commands that look: tests, log and doctor."""

from collections import deque
from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.cli import text
from changeloop.cli.commands import LOOKING, ChangeId, Limit, Only, command, limit_of, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.store import ledger
from changeloop.store.records import Json

_LOG_FACTS = (
    "check",
    "purpose",
    "status",
    "state",
    "name",
    "by",
    "level",
    "reason",
    "why",
    "commit",
    "cause",
    "verdict",
    "command",
)


def _tests(answer: Json) -> Iterator[str]:
    several = len({test["check"] for test in answer["tests"]}) > 1
    for test in answer["tests"]:
        outcome = "" if test["outcome"] == "pass" else f"  ({text.word(test['outcome'])})"
        yield f"{test['check'] + '  ' if several else ''}{text.one_line(test['id'], 1000)}{outcome}"


@command(root, "tests", _tests, LOOKING)
def list_tests(
    run: Invocation,
    change_id: ChangeId = None,
    check: Annotated[str | None, typer.Option(metavar="NAME", help="Only this check's.")] = None,
    match: Annotated[
        str | None, typer.Option(metavar="SELECTOR", help="Only those that a claim's selector would name.")
    ] = None,
) -> Json:
    """List the test ids that a claim can name."""
    from changeloop.change.known_tests import known_tests

    return known_tests(run.project, change_id, check, match)


def _log(answer: Json) -> Iterator[str]:
    if "verified" in answer:
        yield from answer["faults"] or [
            f"The ledger is whole: {answer['count']:,} {'entry' if answer['count'] == 1 else 'entries'}."
        ]
        return
    details = (" ".join(str(entry[name]) for name in _LOG_FACTS if entry.get(name)) for entry in answer["entries"])
    rows = [
        [str(e["time"]), str(e["event"]), str(e["change"] or ""), text.one_line(d)]
        for e, d in zip(answer["entries"], details, strict=True)
    ]
    yield from text.table(rows) if rows else ["The ledger is empty."]


@command(root, "log", _log, LOOKING)
def log(
    run: Invocation,
    change_id: Only = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that no entry was edited, removed or cut off.")
    ] = False,
    limit: Limit = None,
) -> Json:
    """Show the ledger of runs, decisions and landings."""
    if not verify:
        entries = (entry for entry in ledger.entries(run.project) if change_id in (None, entry["change"]))
        return {"entries": list(deque(entries, limit_of(run, limit)))}
    count, faults = ledger.verify(run.project)
    answer = {"verified": not faults, "count": count, "faults": faults}
    if faults:
        raise Refusal("ledger-broken", "The ledger has been tampered with.", "Find out who changed it.").showing(answer)
    return answer


def _examined(answer: Json) -> Iterator[str]:
    for finding in answer["findings"]:
        first, *rest = finding["message"].split("\n")
        yield f"{text.word('fixed' if finding['fixed'] else finding['level'])}  {first}"
        yield from (
            f"    {line}" for line in (*rest, *([finding["fix"]] if finding["fix"] and not finding["fixed"] else []))
        )


@command(root, "doctor", _examined, LOOKING)
def doctor(
    run: Invocation,
    fix: Annotated[bool, typer.Option("--fix", help="Repair what can be repaired without loss.")] = False,
    freeze_on_drift: Annotated[
        bool, typer.Option("--freeze-on-drift", help="Freeze agents if their hooks were edited.")
    ] = False,
) -> Json:
    """Find and explain broken states, and tell whether the checks see the tree under proof."""
    from changeloop.upkeep.doctor import doctor

    return doctor(run.project, fix=fix, freeze_on_drift=freeze_on_drift)
