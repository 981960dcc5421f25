"""The ledger: one JSON line for each run, decision and landing, each with the hash of the one before.

A chain alone cannot show that its end was cut off, so its head is also kept in a file of its own and in every
landed commit.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

TRAILER = "Changeloop-Ledger"
_BLOCK = 8192


class Head(NamedTuple):
    number: int
    hash: str

    def __str__(self) -> str:
        return f"{self.number}:{self.hash}"


START = Head(0, "")


def append(project: Project, event: str, change: str | None = None, **facts: object) -> Head:
    path = ledger_file(project)
    with project.locks.hold("ledger"), path.open("a+b") as file:
        # Going on from the noted head leaves the gap of a truncation in the chain for good.
        last = max(_last_whole_line(file), _noted_head(project), key=lambda head: head.number)
        entry = {"version": records.FORMAT, "number": last.number + 1, "time": records.now(), "event": event}
        entry |= {"change": change, **facts, "previous": last.hash}
        head = Head(last.number + 1, records.digest(entry))
        file.write(records.canonical(entry | {"hash": head.hash}) + b"\n")
        file.flush()
        records.write(_head_file(project), head._asdict())
    return head


def entries(project: Project) -> Iterator[Json]:
    """The entries that can be read, oldest first."""
    for number, line in _lines(project):
        with suppress(Damaged):
            entry = records.parse(line, f"Ledger line {number}")
            if {"number", "time", "event", "change"} <= entry.keys():
                yield entry


def size(project: Project) -> int:
    with suppress(FileNotFoundError):
        return ledger_file(project).stat().st_size
    return 0


def verify(project: Project) -> tuple[int, list[str]]:
    """The number of entries, and each break in the chain."""
    faults = []
    last: Head | None = START
    with project.locks.hold("ledger"):
        witnesses = _witnesses(project)
        count = 0
        for count, line in _lines(project):
            try:
                entry = records.parse(line, f"Line {count}")
            except Damaged as damage:
                faults.append(damage.message)
                last = None
                continue
            head = Head(entry.get("number", 0), entry.pop("hash", ""))
            if head.hash != records.digest(entry):
                faults.append(f"Line {count} was edited.")
                last = None
                continue
            if last and entry.get("previous") != last.hash:
                faults.append(f"Entries before line {count} were removed, reordered or rewritten.")
            witnesses.pop(str(head), None)
            last = head
    for lost, witness in witnesses.items():
        faults.append(f"Entry {lost.partition(':')[0]} is gone or rewritten: {witness} records it.")
    return count, faults


def ledger_file(project: Project) -> Path:
    return project.state / "ledger.jsonl"


def _head_file(project: Project) -> Path:
    return project.state / "ledger-head.json"


def _noted_head(project: Project) -> Head:
    with suppress(Damaged, KeyError, TypeError, ValueError):
        if noted := records.read(_head_file(project)):
            return Head(int(noted["number"]), str(noted["hash"]))
    return START


def _witnesses(project: Project) -> dict[str, str]:
    """Heads that the chain must contain. Only commits landed from this clone count, so a fresh clone has none."""
    fields = f"%(objectname:short) %(trailers:key={TRAILER},valueonly,separator=%x20)"
    rows = project.git.run("for-each-ref", f"--format={fields}", "refs/changeloop/landed/").splitlines()
    found = {words[-1]: f"commit {words[0]}" for words in map(str.split, rows) if len(words) > 1}
    noted = _noted_head(project)
    return found if noted == START else {str(noted): "the ledger's head file", **found}


def _lines(project: Project) -> Iterator[tuple[int, bytes]]:
    """Whole lines. A last line without its end is a write that a kill or a full disk cut short."""
    with suppress(FileNotFoundError), ledger_file(project).open("rb") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.endswith(b"\n"))


def _last_whole_line(file: BinaryIO) -> Head:
    """Read only the end of the file, and move a torn last line aside."""
    size = start = file.seek(0, os.SEEK_END)
    tail = b""
    while start and tail.count(b"\n") < 2:
        start = file.seek(max(0, start - _BLOCK - len(tail)))
        tail = file.read()
    whole, _, torn = tail.rpartition(b"\n")
    if torn:
        with open(f"{file.name}.torn", "ab") as aside:
            aside.write(torn + b"\n")
        file.truncate(size - len(torn))
    with suppress(Damaged, KeyError, ValueError, TypeError):
        entry = records.parse(whole.rpartition(b"\n")[2], "The ledger")
        return Head(int(entry["number"]), entry["hash"])
    return START
