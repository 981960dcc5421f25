"""Running one check on one tree, in a scratch, and writing its receipt."""

import os
import shlex
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path

from changeloop.contract import kinds, patterns
from changeloop.git import trees
from changeloop.proof import keys, logs, outcome, ports, reports
from changeloop.proof.bench import Job
from changeloop.proof.outcome import Outcome
from changeloop.proof.receipts import Receipt, Receipts
from changeloop.sandbox import checkout, editable, scratch, shell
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
            receipt = _receipt(job, cleaner.outcome(result), seconds, history[-1].order + 1 if history else 1)
            receipts.add(receipt, cleaner.log(folder / "log"))
        facts = {"check": job.name, "status": receipt.status, "receipt": receipt.id, "seconds": seconds}
        ledger.append(project, "run", job.change, **facts, key=job.key.digest, purpose=job.purpose)
        project.progress.finished(job.label, receipt.status, seconds)
    return True


def observe(project: Project, job: Job, worktree: Scratch, folder: Path) -> Outcome:
    log = folder / "log"
    log.touch()
    if failure := worktree.hold(job.tree, job.parent, log):
        return Outcome("error", failure)
    tree = trees.edited(project.git, job.tree, dict.fromkeys(job.stripped))
    if job.stripped:
        checkout.fill(worktree.path, tree)
    tracked = patterns.files_of(project, job.tree)
    for left_over in _report_files(job, worktree, folder):
        if str(left_over.relative_to(worktree.path)) in tracked:
            return Outcome(
                "inconclusive", f"its report {job.check.report_path} is committed, so no run can be told from it"
            )
        left_over.unlink()
    with ports.free_port(project) as port:
        env = shell.environment(CL_REPORT=str(folder / _report_name(job)), CL_PORT=str(port))
        if trap := editable.find_trap(job.check.run, worktree.path, env, checkout.roots(project, job.config)):
            return Outcome("error", f"it would test other code than the tree under proof: {trap}. {editable.FIX}")
        ending = shell.run(_command(job), worktree.path, env, log, job.check.timeout)
    if ending.mishap:
        return Outcome("error", ending.mishap, ending.code)
    left = reports.Run(worktree.path, tracked, log, _report_files(job, worktree, folder))
    return outcome.judge(job.check, ending.code, left, worktree.rewritten(tree))


@contextmanager
def _place_for(project: Project, job: Job, pool: int) -> Iterator[tuple[Scratch, Path]]:
    """A scratch, and a folder beside it for the log and the report."""
    with ExitStack() as stack:
        if name := job.check.exclusive:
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


def _command(job: Job) -> str | list[str]:
    command = job.check.run_tests
    if not job.files or not command:
        return job.check.run
    paths = [f"./{path}" if path.startswith("-") else path for path in job.files]
    if isinstance(command, str):
        return command.replace("{files}", shlex.join(paths))
    return [part for word in command for part in (paths if word == "{files}" else [word])]


def _report_name(job: Job) -> str:
    return "report.xml" if job.check.report == "junit" else "report.json"


def _report_files(job: Job, worktree: Scratch, folder: Path) -> list[Path]:
    found = worktree.path.glob(job.check.report_path) if job.check.report_path else [folder / _report_name(job)]
    return sorted(path for path in found if path.is_file())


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
        command=kinds.command_text(_command(job)),
        purpose=job.purpose,
        tree=job.tree,
        change=job.change,
        platform=keys.platform(),
        artifacts=[],
    )
