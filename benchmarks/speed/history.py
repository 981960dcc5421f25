"""Gives a repository a long history, through cl's internals, since the commands would take hours to make it.

It runs as a program of its own, so that the other rows depend only on the command line.
"""

import sys
from pathlib import Path

from benchmarks.speed.repositories import CL, commit, open_change, run
from changeloop.change import registry
from changeloop.proof.receipts import Receipts
from changeloop.store import ledger, records
from changeloop.store.project import Project


def age(root: Path) -> None:
    """100,000 ledger entries, 10,000 receipts, 1,000 archived and 50 open changes, beside one proven change."""
    project = Project(root)
    run(CL, "land", open_change(root, "first").name, cwd=root)
    [proof] = root.glob("openspec/changes/archive/*/proof.json")
    archive = "openspec/changes/archive/2020-01-01-old-{}/proof.json"
    commit(root, {archive.format(n): proof.read_text() for n in range(999)}, parent="main^0")
    landed, receipts = registry.load(project, "first"), Receipts(root / "receipts")
    sample = next(receipts.every())
    for number in range(999):
        registry.save(project, landed._replace(id=f"old-{number}"))
    for number in range(10_000):
        receipts.add(sample._replace(key=records.digest(number)), b"")
    for _ in range(100_000):
        ledger.append(project, "run", "first", check="part0", status="pass", seconds=0.1)
    for number in range(49):
        run(CL, "change", "new", f"open-{number}", cwd=root)


if __name__ == "__main__":
    age(Path(sys.argv[1]))
