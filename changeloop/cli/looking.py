"""Commands that look: tests, receipts, log and doctor."""

import re
from collections import deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from changeloop.change import register
from changeloop.change.branches import current_config
from changeloop.cli import text
from changeloop.cli.commands import LOOKING, ChangeId, DryRun, command, group, root
from changeloop.cli.invocation import Invocation
from changeloop.contract.config import receipts_folder
from changeloop.errors import Invalid, Refusal
from changeloop.proof.receipts import WORKTREE, Receipts
from changeloop.store import ledger
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

receipts = group("receipts", "List, show and tidy the receipts of past runs.", LOOKING)

Only = Annotated[str | None, typer.Argument(metavar="[ID]", help="Only those of this change.")]
Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=1, metavar="N", help="Only the last N. Default: 50, or all with --json."),
]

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


def _receipts(answer: Json) -> Iterator[str]:
    rows = [
        [
            row["id"],
            row["time"],
            row["change"],
            text.word(row["status"]),
            f"{row['seconds']:.1f} s",
            f"{row['check']} {row['purpose']}",
        ]
        for row in answer["receipts"]
    ]
    return text.table(rows) if rows else iter(["There are no receipts."])


@command(receipts, "list", _receipts)
def list_receipts(run: Invocation, change_id: Only = None, limit: Limit = None) -> Json:
    """List receipts, oldest first."""
    store = _store(run)
    name = change_id and register.load(run.project, change_id).id
    found = sorted(
        (each for each in store.every() if name in (None, each.change)), key=lambda each: (each.time, each.order)
    )
    for cause in store.rejected.values():
        run.project.tell(f"A receipt was ignored. {cause}")
    return {"receipts": [each.summary() for each in deque(found, _limit(run, limit))]}


def _receipt(answer: Json) -> Iterator[str]:
    receipt = answer["receipt"]
    names = (
        "id",
        "check",
        "purpose",
        "status",
        "note",
        "exit",
        "seconds",
        "time",
        "change",
        "command",
        "tree",
        "key",
        "platform",
        "worker",
        "signer",
    )
    yield from text.table(
        [[name, text.one_line(str(receipt[name]), 1000)] for name in names if receipt[name] not in ("", None)]
    )
    yield from (
        f"{text.word('fail')}  {text.one_line(test['id'])}"
        for test in receipt["tests"]
        if test["outcome"] in ("fail", "unloaded")
    )
    yield from ("", text.without_colours(receipt["log"]).rstrip())


@command(receipts, "show", _receipt)
def show_receipt(
    run: Invocation, receipt_id: Annotated[str, typer.Argument(metavar="RECEIPT", help="Its id, or the start of it.")]
) -> Json:
    """Show one receipt with its log."""
    store = _store(run)
    receipt = store.find(receipt_id)
    change = register.here(run.project) or register.find(run.project, receipt.change)
    place = change.sandbox_path if change and change.phase == "open" else str(run.project.home)
    log = store.log_of(receipt).read_text(errors="replace") if store.log_of(receipt).exists() else "(The log is gone.)"
    results = [{"id": test.id, **test._asdict()} for test in receipt.tests]
    remarks = [remark._asdict() for remark in receipt.remarks]
    return {"receipt": receipt.summary() | {"tests": results, "remarks": remarks, "log": log.replace(WORKTREE, place)}}


def _collected(answer: Json) -> Iterator[str]:
    removed = ", ".join(f"{number:,} of {kind}" for kind, number in answer["removed"].items() if number) or "nothing"
    verb = "Would remove" if answer["dry_run"] else "Removed"
    yield f"{verb} {removed}: {answer['freed'] / 2**20:.1f} MiB. {answer['left'] / 2**20:.1f} MiB is left."


@command(receipts, "gc", _collected)
def gc(
    run: Invocation,
    max_age: Annotated[float, typer.Option(min=0, metavar="DAYS", help="Remove what is older.")] = 30,
    max_size: Annotated[
        str, typer.Option(metavar="SIZE", help="Then remove until this much is left, such as 500M.")
    ] = "5G",
    dry_run: DryRun = False,
) -> Json:
    """Bound receipts, logs, scratch worktrees and the trash. What open changes need is kept."""
    from changeloop.upkeep.gc import collect

    size = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([KMGT]?)I?B?", max_size.upper())
    if not size:
        raise Invalid("usage", f"`{max_size}` is not a size.", "Write one such as 500M or 2G.")
    return collect(
        run.project,
        _config(run),
        days=max_age,
        size=int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")),
        dry_run=dry_run,
    )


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
        return {"entries": list(deque(entries, _limit(run, limit)))}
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


def _config(run: Invocation) -> "Config":
    return current_config(run.project)


def _store(run: Invocation) -> Receipts:
    return Receipts(receipts_folder(run.project, _config(run)))


def _limit(run: Invocation, limit: int | None) -> int | None:
    return limit or (None if run.as_json else 50)
