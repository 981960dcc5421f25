"""One run of one check, from top to bottom: look it up, prepare, execute, read the report, store the receipt."""

import os
import time
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple, Protocol

from changeloop.contract import kinds
from changeloop.proof import artifacts, command, hints, keys, logs, shards, timings
from changeloop.proof.check_kinds import kind_of
from changeloop.proof.context import RunContext
from changeloop.proof.job import Job
from changeloop.proof.outcome import CannotRun, Outcome, RunResult
from changeloop.proof.receipts import Receipt, Receipts
from changeloop.proof.trial import Trial
from changeloop.sandbox import scratch, shell, stages
from changeloop.store import ledger, records
from changeloop.store.project import Project


class Executor(Protocol):
    """Where jobs run."""

    def capacity(self, job: Job) -> int:
        """How many may run at once."""

    def execute(self, job: Job) -> RunResult: ...


class LocalExecutor(NamedTuple):
    project: Project
    jobs: int | None = None

    def capacity(self, job: Job) -> int:
        return scratch.pool_size(job.config, self.jobs)

    def execute(self, job: Job) -> RunResult:
        project = self.project
        setup = [stage.key for stage in stages.stages_of(project, job.config, job.tree, job.check)]
        with scratch.borrowed(project, job.config, setup, self.capacity(job)) as worktree:
            project.progress.started(job.label, job.why, timings.expected_seconds(project, job))
            started = time.monotonic()
            with shell.private_folder() as folder:
                context = RunContext(project, job, worktree, folder)
                outcome = _with_artifacts(context, _observe(context))
            seconds = round(time.monotonic() - started, 3)
            outcome = hints.added_to(outcome, context)
            named = hints.files_named(outcome, context)
        cleaner = logs.Cleaner(project, job.config, job.check, worktree.path)
        words = f"uses: {job.check.uses}" if job.check.uses else kinds.command_text(command.command_of(job))
        log = cleaner.text(context.log.text()).encode()
        outcome = cleaner.outcome(outcome)
        return RunResult(outcome, log, cleaner.text(words), seconds, named, context.setup_read_everything)


def run(project: Project, receipts: Receipts, job: Job, executor: Executor) -> bool:
    """Says whether the check ran. It does not when another process has just run it under the same key."""
    receipts.claim_folder()
    with _turn(project, f"keys/{job.key.digest[:32]}", f"another run of {job.label} on the same inputs"):
        history = receipts.under(job.key.digest)
        if sum(receipt.is_valid_for(job.key) for receipt in history) > job.earlier_runs:
            return False
        with _exclusively(project, job):
            execute = partial(_execute, project, executor)
            is_sharded = (job.check.shards or 1) > 1 and not job.files and not job.sees_everything
            result = shards.execute(project, job, execute) if is_sharded else execute(job)
        timings.note(project, job, result.outcome, result.seconds)
        receipt = _receipt(job, result, history[-1].order + 1 if history else 1)
        receipts.add(receipt, result.log, result.outcome.artifacts)
        facts = {"check": job.name, "status": receipt.status, "receipt": receipt.id, "seconds": result.seconds}
        ledger.append(project, "run", job.change, **facts, key=job.key.digest, purpose=job.purpose)
    return True


def _execute(project: Project, executor: Executor, job: Job) -> RunResult:
    result = executor.execute(job)
    project.progress.finished(job.label, result.outcome.status, result.seconds)
    return result


def _observe(context: RunContext) -> Outcome:
    try:
        return kind_of(context.job.check).run(Trial(context))
    except CannotRun as error:
        return Outcome("error", error.cause, category=error.category)


def _with_artifacts(context: RunContext, outcome: Outcome) -> Outcome:
    if served := context.service_log.text():
        context.kept["service.log"] = served.encode()
        if outcome.status == "error":
            context.log.say("\n".join(["[its service]", *served.splitlines()[-12:]]))
    if context.teardown_log.size:
        context.log.say(f"[its teardown]\n{context.teardown_log.text()}")
        context.project.progress.tell(f"The teardown of {context.job.label} failed. The end of its log says why.")
    globs = context.job.check.artifacts
    kept, left_out = artifacts.collect(context.artifacts, context.scratch.path, globs, context.kept)
    if left_out:
        context.log.say(left_out)
    return outcome._replace(artifacts=kept)


def _exclusively(project: Project, job: Job) -> AbstractContextManager[object]:
    if not job.exclusive:
        return nullcontext()
    return _turn(project, f"exclusive-{records.digest(job.exclusive)[:16]}", f"a check that has `{job.exclusive}`")


def _turn(project: Project, lock: str, holder: str) -> AbstractContextManager[str]:
    return project.locks.first_free([lock], f"Waiting for {holder}.", shell.refuse_if_stopping)


def _receipt(job: Job, result: RunResult, order: int) -> Receipt:
    outcome = result.outcome
    return Receipt(
        id=os.urandom(6).hex(),
        key=job.key.digest,
        check=job.name,
        status=outcome.status,
        note=outcome.note,
        exit=outcome.exit,
        tests=list(outcome.tests),
        remarks=list(outcome.remarks),
        seconds=result.seconds,
        time=records.now(),
        order=order,
        command=result.command,
        purpose=job.purpose,
        tree=job.tree,
        change=job.change,
        platform=keys.platform(),
        artifacts=list(outcome.artifacts),
        worker=result.worker,
        category=outcome.category,
        named_files=list(result.named_files),
        programs=dict(job.key.programs),
        whole_tree=job.key.whole_tree if result.setup_read_everything else "",
    )
