"""`cl receipts`: listing, showing and tidying the receipts of past runs."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from changeloop.change import registry
from changeloop.change.branches import current_config
from changeloop.cli import text
from changeloop.cli.command import LOOKING, DryRun, Limit, Only, Remote, command, group, limit_of
from changeloop.cli.invocation import Invocation
from changeloop.contract.config import receipts_folder
from changeloop.errors import Invalid
from changeloop.maintenance.gc import Collected, collect
from changeloop.proof.receipts import WORKTREE, Receipts
from changeloop.store.records import Json
from changeloop.teams import sharing

_SHOWN_FIELDS = "id check purpose status note exit seconds time change command tree key platform worker signer"

receipts = group("receipts", "List, show and tidy the receipts of past runs.", LOOKING)

MaxAge = Annotated[float, typer.Option(min=0, metavar="DAYS", help="Remove what is older.")]
MaxSize = Annotated[str, typer.Option(metavar="SIZE", help="Then remove until this much is left, such as 500M.")]


class ReceiptList(NamedTuple):
    receipts: list[Json]  # each is a `Receipt.summary()`


class ShownReceipt(NamedTuple):
    receipt: Json  # its summary, with its tests, remarks and log


def _receipts(answer: ReceiptList) -> Iterator[str]:
    if not answer.receipts:
        yield "There are no receipts."
    rows = []
    for row in answer.receipts:
        seconds, what = f"{row['seconds']:.1f} s", f"{row['check']} {row['purpose']}"
        rows.append([row["id"], row["time"], row["change"], text.word(row["status"]), seconds, what])
    yield from text.table(rows)


@command(receipts, "list", _receipts)
def list_receipts(run: Invocation, change_id: Only = None, limit: Limit = None) -> ReceiptList:
    """List receipts, oldest first."""
    store = _store(run)
    name = change_id and registry.load(run.project, change_id).id
    found = [each for each in store.every() if name in (None, each.change)]
    found.sort(key=lambda each: (each.time, each.order))
    for cause in store.rejected.values():
        run.project.progress.tell(f"A receipt was ignored. {cause}")
    return ReceiptList([each.summary() for each in deque(found, limit_of(run, limit))])


def _receipt(answer: ShownReceipt) -> Iterator[str]:
    receipt = answer.receipt
    names = [name for name in _SHOWN_FIELDS.split() if receipt[name] not in ("", None)]
    yield from text.table([[name, text.one_line(str(receipt[name]), 1000)] for name in names])
    for test in receipt["tests"]:
        if test["outcome"] in ("fail", "unloaded"):
            yield f"{text.word('fail')}  {text.one_line(test['id'])}"
    yield from ("", text.without_colours(receipt["log"]).rstrip())


@command(receipts, "show", _receipt)
def show_receipt(
    run: Invocation, receipt_id: Annotated[str, typer.Argument(metavar="RECEIPT", help="Its id, or the start of it.")]
) -> ShownReceipt:
    """Show one receipt with its log."""
    store = _store(run)
    receipt = store.find(receipt_id)
    change = registry.here(run.project) or registry.find(run.project, receipt.change)
    place = change.place if change and change.phase == "open" else str(run.project.home)
    log = store.log_of(receipt).read_text(errors="replace") if store.log_of(receipt).exists() else "(The log is gone.)"
    results = [{"id": test.id, **test._asdict()} for test in receipt.tests]
    remarks = [remark._asdict() for remark in receipt.remarks]
    return ShownReceipt(receipt.summary() | {"tests": results, "remarks": remarks, "log": log.replace(WORKTREE, place)})


def _collected(answer: Collected) -> Iterator[str]:
    removed = ", ".join(f"{number:,} of {kind}" for kind, number in answer.removed.items() if number) or "nothing"
    verb = "Would remove" if answer.dry_run else "Removed"
    yield f"{verb} {removed}: {answer.freed / 2**20:.1f} MiB. {answer.left / 2**20:.1f} MiB is left."


@command(receipts, "gc", _collected)
def gc(run: Invocation, max_age: MaxAge = 30, max_size: MaxSize = "5G", dry_run: DryRun = False) -> Collected:
    """Bound receipts, logs, scratch worktrees and the trash. What open changes and `change restore` need is kept."""
    size = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([KMGT]?)I?B?", max_size.upper())
    if not size:
        raise Invalid("usage", f"`{max_size}` is not a size.", "Write one such as 500M or 2G.")
    max_bytes = int(float(size[1]) * 1024 ** " KMGT".index(size[2] or " "))
    return collect(run.project, current_config(run.project), days=max_age, size=max_bytes, dry_run=dry_run)


def _store(run: Invocation) -> Receipts:
    return Receipts(receipts_folder(run.project, current_config(run.project)))


@command(receipts, "push", lambda answer: [f"Pushed {text.count(answer.pushed, 'receipt')} to {answer.remote}."])
def push(run: Invocation, remote: Remote = None) -> sharing.Pushed:
    """Sign your receipts with your SSH key, and share them with their logs on a git remote."""
    return sharing.push(run.project, current_config(run.project), remote)


@command(receipts, "pull", lambda answer: [f"Pulled {text.count(answer.pulled, 'receipt')} from {answer.remote}."])
def pull(run: Invocation, remote: Remote = None) -> sharing.Pulled:
    """Take in the shared receipts that a listed key has signed."""
    return sharing.pull(run.project, current_config(run.project), remote)
