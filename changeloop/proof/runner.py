"""Running one check on one tree, in a scratch, and writing its receipt."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from changeloop.contract import kinds
from changeloop.proof import artifacts, builtin, command, keys, logs
from changeloop.proof.job import Job
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.receipts import Receipt, Receipts
from changeloop.proof.station import Station
from changeloop.sandbox import scratch, shell
from changeloop.sandbox.scratch import Scratch
from changeloop.store import files, ledger, locks, records
from changeloop.store.project import Project
from changeloop.store.records import Json


class Seen(NamedTuple):
    """What one run showed, cleaned and fit to keep."""

    outcome: Outcome
    log: bytes
    command: str
    seconds: float
    platform: str
    worker: Json = {}  # noqa: RUF012

    @classmethod
    def of_error(cls, cause: str) -> "Seen":
        return cls(Outcome("error", cause), b"", "", 0, keys.platform())


class Elsewhere(Protocol):
    """Other machines that can run jobs."""

    def capacity(self) -> int: ...

    def see(self, job: Job) -> Seen: ...


def run(project: Project, receipts: Receipts, job: Job, pool: int, elsewhere: Elsewhere | None = None) -> bool:
    """Says whether the check ran. It does not when another process has just run it under the same key."""
    receipts.claim_folder()
    with _turn(project, f"keys/{job.key.digest[:32]}", f"another run of {job.label} on the same inputs"):
        history = receipts.under(job.key.digest)
        if len(history) > job.earlier_runs:
            return False
        with _exclusively(project, job):
            if elsewhere:
                project.progress.started(job.label, job.why)
            seen = elsewhere.see(job) if elsewhere else see(project, job, pool)
        receipt = _receipt(job, seen, history[-1].order + 1 if history else 1)
        receipts.add(receipt, seen.log, seen.outcome.artifacts)
        facts = {"check": job.name, "status": receipt.status, "receipt": receipt.id, "seconds": seen.seconds}
        ledger.append(project, "run", job.change, **facts, key=job.key.digest, purpose=job.purpose)
        project.progress.finished(job.label, receipt.status, seen.seconds)
    return True


def see(project: Project, job: Job, pool: int) -> Seen:
    with scratch.borrowed(project, job.config, job.tree, pool) as worktree, _run_folder() as folder:
        project.progress.started(job.label, job.why)
        started = time.monotonic()
        result = observe(project, job, worktree, folder)
        seconds = round(time.monotonic() - started, 3)
        cleaner = logs.Cleaner(job.config, job.check, worktree.path)
        words = f"uses: {job.check.uses}" if job.check.uses else kinds.command_text(command.command_of(job))
        return Seen(cleaner.outcome(result), cleaner.log(folder / "log"), cleaner.text(words), seconds, keys.platform())


def observe(project: Project, job: Job, worktree: Scratch, folder: Path) -> Outcome:
    """The one way a job runs. Its log is left at `folder / "log"`, and nothing is redacted yet."""
    station = Station(project, job, worktree, folder)
    station.prepare()
    try:
        result = builtin.observe(station) if job.check.uses else command.observe(station)
    except CannotRun as error:
        result = Outcome("error", error.cause)
    if station.service_log.exists() and station.service_log.stat().st_size:
        station.keep("service.log", files.bounded(station.service_log).encode())
        if result.status == "error":
            station.say(f"[its service]\n{files.tail_of(station.service_log, width=16384)}")
    kept, left_out = artifacts.collect([station.artifacts, station.kept], worktree.path, job.check.artifacts)
    if left_out:
        station.say(left_out)
    return result._replace(artifacts=kept)


@contextmanager
def _run_folder() -> Iterator[Path]:
    """For the log and the report, outside the scratch."""
    folder = Path(tempfile.mkdtemp(prefix="cl-run-"))
    try:
        yield folder
    finally:
        files.delete(folder)


def _exclusively(project: Project, job: Job) -> AbstractContextManager[object]:
    name = job.exclusive
    return (
        _turn(project, f"exclusive-{records.digest(name)[:16]}", f"a check that has `{name}`")
        if name
        else nullcontext()
    )


def _turn(project: Project, lock: str, holder: str) -> AbstractContextManager[int]:
    say_once = cache(lambda: project.progress.note(f"Waiting for {holder}."))

    def waiting() -> None:
        shell.refuse_if_stopping()
        say_once()

    return locks.any_of([project.lock_file(lock)], waiting)


def _receipt(job: Job, seen: Seen, order: int) -> Receipt:
    result = seen.outcome
    return Receipt(
        id=os.urandom(6).hex(),
        key=job.key.digest,
        check=job.name,
        status=result.status,
        note=result.note,
        exit=result.exit,
        tests=list(result.tests),
        remarks=list(result.remarks),
        seconds=seen.seconds,
        time=records.now(),
        order=order,
        command=seen.command,
        purpose=job.purpose,
        tree=job.tree,
        change=job.change,
        platform=seen.platform,
        worker=seen.worker or None,
        artifacts=list(result.artifacts),
    )
