"""`cl receipts`: listing, showing and tidying the receipts of past runs."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import register
from changeloop.change.branches import current_config
from changeloop.cli import text
from changeloop.cli.commands import LOOKING, DryRun, Limit, Only, command, group, limit_of
from changeloop.cli.invocation import Invocation
from changeloop.contract.config import receipts_folder
from changeloop.errors import Invalid
from changeloop.proof.receipts import WORKTREE, Receipts
from changeloop.store.records import Json

receipts = group("receipts", "List, show and tidy the receipts of past runs.", LOOKING)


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
    return {"receipts": [each.summary() for each in deque(found, limit_of(run, limit))]}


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
        current_config(run.project),
        days=max_age,
        size=int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")),
        dry_run=dry_run,
    )


def _store(run: Invocation) -> Receipts:
    return Receipts(receipts_folder(run.project, current_config(run.project)))
