"""`cl receipts gc`: bound receipts, logs, scratch and trash by age and size, keeping what open changes need."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from changeloop.change import register
from changeloop.change.assessment import assess
from changeloop.change.position import position_of
from changeloop.contract.config import receipts_folder, sandboxes_folder
from changeloop.errors import Refusal
from changeloop.proof.bench import Bench
from changeloop.proof.receipts import Receipts
from changeloop.sandbox import scratch
from changeloop.store import files, locks, work
from changeloop.store.project import Project
from changeloop.store.records import Json
from changeloop.store.trash import trash_root

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

# What can be made again goes before what cannot.
_KINDS = ("cache", "scratch", "receipts", "trash")


class _Item(NamedTuple):
    kind: str
    path: Path
    used: float
    size: int
    lock: str = "gc"


def collect(project: Project, config: "Config", *, days: float, size: int, dry_run: bool) -> Json:
    receipts = Receipts(receipts_folder(project, config))
    needed = _needed(project, receipts)
    items = sorted(_items(project, config, receipts), key=lambda item: (_KINDS.index(item.kind), item.used))
    oldest = time.time() - days * 86400
    total = sum(item.size for item in items)
    removed = dict.fromkeys(_KINDS, 0)
    freed = 0
    for item in sorted(items, key=lambda item: item.used >= oldest):
        is_due = item.used < oldest or total - freed > size
        if is_due and item.path.name not in needed and (dry_run or _remove(project, config, item)):
            removed[item.kind] += 1
            freed += item.size
    for path in () if dry_run else receipts.rejected:
        path.unlink(missing_ok=True)
    return {
        "removed": removed | {"unbelieved": len(receipts.rejected)},
        "freed": freed,
        "left": total - freed,
        "dry_run": dry_run,
    }


def _needed(project: Project, receipts: Receipts) -> set[str]:
    """The keys that any open change is judged by, and whatever it has run itself if it cannot be judged now."""
    keys: set[str] = set()
    unjudged = set()
    for change in register.open_changes(project):
        bench = Bench(project)
        try:
            if assess(bench, position_of(project, change)).problems:
                unjudged.add(change.id)
        except Refusal:
            unjudged.add(change.id)
        keys |= bench.consulted
    keys.update(receipt.key for receipt in receipts.every() if receipt.change in unjudged)
    return {key[:32] for key in keys}


def _items(project: Project, config: "Config", receipts: Receipts) -> Iterator[_Item]:
    for path in (project.state / "cache").glob("*"):
        yield _item("cache", path)
    for path in sandboxes_folder(project, config).glob(f"{scratch.PREFIX}[0-9]*"):
        noted = work.folder(project, path.name)
        yield _item("scratch", path)._replace(lock=path.name, used=(noted if noted.exists() else path).stat().st_mtime)
    for path in receipts.key_folders():
        yield _item("receipts", path)._replace(lock=f"keys/{path.name}")
    for path in trash_root(project).glob("*"):
        yield _item("trash", path)


def _item(kind: str, path: Path) -> _Item:
    size = path.lstat().st_size
    for folder, _, names in os.walk(path):
        with suppress(FileNotFoundError):
            size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
    return _Item(kind, path, path.lstat().st_mtime, size)


def _remove(project: Project, config: "Config", item: _Item) -> bool:
    with locks.if_free(project.lock_file(item.lock)) as is_idle:
        if is_idle and item.kind == "scratch":
            scratch.Scratch(project, config, item.path.name).discard()
        elif is_idle:
            files.delete(item.path)
    return is_idle
