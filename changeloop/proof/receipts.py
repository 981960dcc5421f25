"""Receipts: what cl saw in one run under a key. Each is sealed, so that no other writer's counts."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from changeloop.errors import Invalid, Refusal
from changeloop.proof.keys import Key
from changeloop.proof.reports import Remark
from changeloop.proof.results import Result
from changeloop.store import files, records
from changeloop.store.records import Damaged, Json

Status = Literal["pass", "fail", "error", "inconclusive", "stale", "missing", "deferred", "waived"]
Category = Literal["", "setup", "timeout", "no-tests", "rewrote"]  # of a run that neither passed nor failed

# Stands for the worktree in what is kept. A receipt serves many changes, each of which is shown its own sandbox.
WORKTREE = "$WORKTREE"
DISAGREEMENT = "reviewers-disagree"  # the rule of a remark

_KEY_FOLDER = "[0-9a-f]{32}"
_NOT_SHOWN = ("tests", "remarks", "order", "category", "named_files", "programs", "whole_tree")


class Receipt(NamedTuple):
    id: str
    key: str
    check: str
    status: Status
    note: str  # the cause of a status that the exit code and the tests do not explain
    exit: int | None
    tests: list[Result]
    remarks: list[Remark]
    seconds: float
    time: str
    order: int  # among the runs under its key
    command: str
    purpose: str  # empty for the run of a snapshot or candidate itself
    tree: str
    change: str
    platform: str
    artifacts: list[str]  # relative names of the files kept with it
    worker: Json | None = None  # the address and tools of the cluster's worker that ran it
    signer: str = ""  # the public key of the person who shared it
    category: Category = ""
    named_files: Sequence[str] = ()  # by the output of a run that reported no test
    programs: Mapping[str, str] = {}
    whole_tree: str = ""  # its digest, if the setup read more than the key covers

    def is_valid_for(self, key: Key) -> bool:
        """Another machine's programs are never ours, so its receipts rest on `tools`, which are in the digest."""
        is_foreign = bool(self.signer or self.worker)
        return self.whole_tree in ("", key.whole_tree) and (is_foreign or self.programs == key.programs)

    @property
    def passes(self) -> int:
        return sum(test.outcome == "pass" for test in self.tests)

    @property
    def failures(self) -> list[Result]:
        return [test for test in self.tests if test.outcome in ("fail", "unloaded")]

    @property
    def reviewers_disagree(self) -> bool:
        return any(remark.rule == DISAGREEMENT for remark in self.remarks)

    @property
    def counts(self) -> dict[str, int] | None:
        skipped = sum(test.outcome == "skip" for test in self.tests)
        return {"pass": self.passes, "skip": skipped, "fail": len(self.failures)} if self.tests else None

    def summary(self) -> Json:
        facts = {name: value for name, value in self._asdict().items() if name not in _NOT_SHOWN}
        return facts | {"counts": self.counts}


class Receipts:
    def __init__(self, folder: Path, signers: str = "") -> None:
        self.folder = folder
        listed = (line.split() for line in signers.splitlines() if not line.lstrip().startswith("#"))
        self._trusted = {"", *(word for words in listed for word in words)}
        self.rejected: dict[Path, str] = {}  # files that were met and not believed, with the cause

    def under(self, key: str) -> list[Receipt]:
        """Every run under a key, oldest first. A shared one counts only while its signer is listed."""
        trusted = (receipt for receipt in self._read_all(self.folder / key[:32]) if receipt.signer in self._trusted)
        return sorted(trusted, key=lambda receipt: (receipt.order, receipt.time))

    def every(self) -> Iterator[Receipt]:
        for folder in self.key_folders():
            yield from self._read_all(folder)

    def key_folders(self) -> list[Path]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []
        return [self.folder / name for name in names if re.fullmatch(_KEY_FOLDER, name)]

    def find(self, start_of_id: str) -> Receipt:
        every = (path for folder in self.key_folders() for path in folder.glob("*.json"))
        paths = [path for path in every if path.name.startswith(start_of_id)]
        if len(paths) != 1:
            count = "Several receipts start with" if paths else "There is no receipt"
            raise Invalid("unknown-receipt", f"{count} `{start_of_id}`.", "`cl receipts list` shows their ids.")
        return self._read(paths[0])

    def log_of(self, receipt: Receipt) -> Path:
        return self.folder / receipt.key[:32] / f"{receipt.id}.log"

    def artifacts_of(self, receipt: Receipt) -> list[Path]:
        """One path for each name in `receipt.artifacts`. The seal covers their names, not their contents."""
        return [self.log_of(receipt).with_suffix(".artifacts") / name for name in receipt.artifacts]

    def add(self, receipt: Receipt, log: bytes, artifacts: Mapping[str, bytes] = {}) -> None:
        self.claim_folder()
        for name, path in zip(receipt.artifacts, self.artifacts_of(receipt), strict=True):
            if name in artifacts:
                files.write_atomically(path, artifacts[name])
        files.write_atomically(self.log_of(receipt), log)
        records.write(self.log_of(receipt).with_suffix(".json"), records.sealed("receipt", receipt._asdict()))

    def claim_folder(self) -> None:
        """The folder ignores itself, which must never hide a folder of the user's from git."""
        if not (self.folder / ".gitignore").exists():
            names = os.listdir(self.folder) if self.folder.is_dir() else []
            if any(not re.fullmatch(rf"{_KEY_FOLDER}|\..*", name) for name in names):
                message = f"{self.folder} contains other files than cl's receipts."
                raise Invalid("receipts-taken", message, "Name another folder with `receipts:` in changeloop.yaml.")
            files.ignore_everything_in(self.folder)

    def _read_all(self, folder: Path) -> Iterator[Receipt]:
        for name in os.listdir(folder) if folder.is_dir() else ():
            if name.endswith(".json"):
                try:
                    yield self._read(folder / name)
                except (Refusal, OSError) as error:
                    self.rejected[folder / name] = str(error)

    def _read(self, path: Path) -> Receipt:
        record = records.parse(path.read_bytes(), path)
        if not records.is_sealed("receipt", record):
            raise Damaged(path, "it was edited, or not written by this user's cl")
        if (record["key"][:32], record["id"]) != (path.parent.name, path.stem):
            raise Damaged(path, "it was copied from another place")
        return receipt_from(record)


def receipt_from(record: Json) -> Receipt:
    fields = {name: value for name, value in record.items() if name in Receipt._fields}
    fields["tests"] = [Result(*row) for row in record["tests"]]
    fields["remarks"] = [Remark(*row) for row in record["remarks"]]
    return Receipt(**fields)
