"""`cl receipts gc`: bound receipts, logs, scratch and trash by age and size, keeping what open changes need."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.change import closing, registry, runs
from changeloop.change.evaluation import evaluate
from changeloop.change.position import position_of
from changeloop.contract.config import receipts_folder, sandboxes_folder
from changeloop.contract.schema import Config
from changeloop.errors import Refusal
from changeloop.proof.receipts import Receipts
from changeloop.proof.scheduler import Scheduler
from changeloop.sandbox import links, scratch
from changeloop.store import files, work
from changeloop.store.project import Project
from changeloop.store.trash import trash_root

# What can be made again goes before what cannot.
_KINDS = ("cache", "scratch", "receipts", "output", "trash")


class _Item(NamedTuple):
    kind: str
    path: Path
    used: float
    size: int
    lock: str = "gc"


class Collected(NamedTuple):
    removed: dict[str, int]  # by kind
    freed: int
    left: int
    dry_run: bool


def collect(project: Project, config: Config, *, days: float, size: int, dry_run: bool) -> Collected:
    receipts = Receipts(receipts_folder(project, config))
    items = sorted(_items(project, config, receipts), key=lambda item: (_KINDS.index(item.kind), item.used))
    # Read after the items: a change names its folder in the trash before it makes it.
    promised = {name: change.id for change in registry.all_changes(project) for name in closing.promised_trash(change)}
    needed = _needed(project, receipts) | promised.keys()
    registered = links.registrations(project.common)
    needed |= {path.name for folder, path in registered.items() if (folder / "locked").exists()}
    oldest = time.time() - days * 86400
    total = sum(item.size for item in items)
    removed = dict.fromkeys(_KINDS, 0)
    freed = 0
    for item in sorted(items, key=lambda item: item.used >= oldest):
        is_due = item.used < oldest or total - freed > size
        if is_due and item.path.name in promised:
            reason = f"`cl change restore {promised[item.path.name]}` brings it back"
            project.progress.tell(f"{item.path} stays, since {reason}. Delete it to give those files up.")
        if is_due and item.path.name not in needed and (dry_run or _remove(project, config, item)):
            removed[item.kind] += 1
            freed += item.size
    if not dry_run:
        for path in receipts.rejected:
            path.unlink(missing_ok=True)
    return Collected(removed | {"unbelieved": len(receipts.rejected)}, freed, total - freed, dry_run)


def _needed(project: Project, receipts: Receipts) -> set[str]:
    """The keys that any open change is judged by, and whatever it has run itself if it cannot be judged now."""
    keys: set[str] = set()
    unjudged = set()
    for change in registry.open_changes(project):
        scheduler = Scheduler(project)
        try:
            if evaluate(scheduler, position_of(project, change)).problems:
                unjudged.add(change.id)
        except Refusal:
            unjudged.add(change.id)
        keys |= scheduler.consulted
    keys.update(receipt.key for receipt in receipts.every() if receipt.change in unjudged)
    return {key[:32] for key in keys}


def _items(project: Project, config: Config, receipts: Receipts) -> Iterator[_Item]:
    for path in (project.state / "cache").glob("*"):
        yield _item("cache", path)
    for path in (path for path in sandboxes_folder(project, config).glob("_*") if scratch.is_name(path.name)):
        noted = work.folder(project, path.name)
        yield _item("scratch", path)._replace(lock=path.name, used=(noted if noted.exists() else path).stat().st_mtime)
    for path in receipts.key_folders():
        yield _item("receipts", path)._replace(lock=f"keys/{path.name}")
    still_open = {change.id for change in registry.open_changes(project)}
    for path in runs.root(project).glob("*"):
        if path.name not in still_open:
            yield _item("output", path)
    for path in trash_root(project).glob("*"):
        yield _item("trash", path)


def _item(kind: str, path: Path) -> _Item:
    size = path.lstat().st_size
    for folder, _, names in os.walk(path):
        with suppress(FileNotFoundError):
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return _Item(kind, path, path.lstat().st_mtime, size)


def _remove(project: Project, config: Config, item: _Item) -> bool:
    with project.locks.if_free(item.lock) as is_idle:
        if is_idle and item.kind == "scratch":
            scratch.Scratch(project, config, item.path.name).discard()
        elif is_idle:
            files.delete(item.path)
    return is_idle
