"""Running one check on one tree, in a scratch, and writing its receipt."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path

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


def run(project: Project, receipts: Receipts, job: Job, pool: int) -> bool:
    """Says whether the check ran. It does not when another process has just run it under the same key."""
    receipts.claim_folder()
    with _turn(project, f"keys/{job.key.digest[:32]}", f"another run of {job.label} on the same inputs"):
        history = receipts.under(job.key.digest)
        if len(history) > job.earlier_runs:
            return False
        with _place_for(project, job, pool) as (worktree, folder):
            project.progress.started(job.label, job.why)
            started = time.monotonic()
            result = observe(project, job, worktree, folder)
            seconds = round(time.monotonic() - started, 3)
            cleaner = logs.Cleaner(job.config, job.check, worktree.path)
            result = cleaner.outcome(result)
            receipt = _receipt(job, result, seconds, history[-1].order + 1 if history else 1)
            receipt = receipt._replace(command=cleaner.text(receipt.command))
            receipts.add(receipt, cleaner.log(folder / "log"), result.artifacts)
        facts = {"check": job.name, "status": receipt.status, "receipt": receipt.id, "seconds": seconds}
        ledger.append(project, "run", job.change, **facts, key=job.key.digest, purpose=job.purpose)
        project.progress.finished(job.label, receipt.status, seconds)
    return True


def observe(project: Project, job: Job, worktree: Scratch, folder: Path) -> Outcome:
    """The one way a job runs. Its log is left at `folder / "log"`, and nothing is redacted yet."""
    station = Station(project, job, worktree, folder)
    station.prepare()
    try:
        result = builtin.observe(station) if job.check.uses else command.observe(station)
    except CannotRun as error:
        result = Outcome("error", error.cause)
    if station.service_log.exists() and station.service_log.stat().st_size:
        station.keep("service.log", logs.bounded(station.service_log).encode())
        if result.status == "error":
            station.say(f"[its service]\n{files.tail_of(station.service_log, width=16384)}")
    kept, left_out = artifacts.collect([station.artifacts, station.kept], worktree.path, job.check.artifacts)
    if left_out:
        station.say(left_out)
    return result._replace(artifacts=kept)


@contextmanager
def _place_for(project: Project, job: Job, pool: int) -> Iterator[tuple[Scratch, Path]]:
    """A scratch, and a folder beside it for the log and the report."""
    with ExitStack() as stack:
        if name := job.exclusive:
            stack.enter_context(_turn(project, f"exclusive-{records.digest(name)[:16]}", f"a check that has `{name}`"))
        worktree = stack.enter_context(scratch.borrowed(project, job.config, job.tree, pool))
        folder = Path(tempfile.mkdtemp(prefix="cl-run-"))
        stack.callback(files.delete, folder)
        yield worktree, folder


def _turn(project: Project, lock: str, holder: str) -> AbstractContextManager[int]:
    say_once = cache(lambda: project.progress.note(f"Waiting for {holder}."))

    def waiting() -> None:
        shell.refuse_if_stopping()
        say_once()

    return locks.any_of([project.lock_file(lock)], waiting)


def _receipt(job: Job, result: Outcome, seconds: float, order: int) -> Receipt:
    return Receipt(
        id=os.urandom(6).hex(),
        key=job.key.digest,
        check=job.name,
        status=result.status,
        note=result.note,
        exit=result.exit,
        tests=list(result.tests),
        remarks=list(result.remarks),
        seconds=seconds,
        time=records.now(),
        order=order,
        command=f"uses: {job.check.uses}" if job.check.uses else kinds.command_text(command.command_of(job)),
        purpose=job.purpose,
        tree=job.tree,
        change=job.change,
        platform=keys.platform(),
        artifacts=list(result.artifacts),
    )
