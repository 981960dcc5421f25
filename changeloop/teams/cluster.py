"""Running jobs on a Dask cluster, whose workers share no disk with us."""

import time
from contextlib import suppress
from functools import cache
from typing import Any

from changeloop import __version__
from changeloop.contract import kinds
from changeloop.errors import Refusal, how_to_install
from changeloop.git import refs, transfer
from changeloop.proof import timings
from changeloop.proof.job import Job
from changeloop.proof.outcome import Outcome, RunResult
from changeloop.sandbox import copies, environment, shell
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.teams import worker

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
_SPARE_SECONDS = 300  # for the queue and the transfer, on top of the job's own time-outs


class Cluster:
    def __init__(self, project: Project, address: str) -> None:
        self._project = project
        self._address = address
        self._client: Any = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def capacity(self, job: Job) -> int:
        """Connects on first use, so that a proof with nothing stale needs no cluster."""
        self._client = self._client or self._connect()
        return max(1, self._threads())

    def execute(self, job: Job) -> RunResult:
        """Dask runs a task again when its worker is lost. Whatever keeps an answer from coming is an `error`."""
        if job.config.setup.copied or copies.digests(self._project, job.config):
            message = "The checks need the files of `setup.copy` or .worktreeinclude, which never travel to a cluster."
            raise Refusal("cluster-unfit", message, "Leave `--on` out, or have `setup.run` make those files.")
        parent, packed = _packed(self._project, job.parent, tuple(job.objects[1:]))
        driven = job.config.checks.get(kinds.driven_check(job.check))
        every = [environment.of_setup(job.config), *map(environment.of_check, filter(None, (job.check, driven)))]
        variables = environment.Variables([name for each in every for name in each.keyed])
        self._project.progress.started(job.label, job.why, timings.expected_seconds(self._project, job))
        repository = records.digest(str(self._project.common))[:16]
        order = worker.Order(__version__, repository, job._replace(parent=parent), packed)
        future = self._client.submit(worker.carry_out, order, variables, variables.keyed_values(), pure=False)
        try:
            return self._wait(future, job.check.timeout + job.config.setup.timeout + _SPARE_SECONDS)
        except Exception as error:
            return RunResult(Outcome("error", f"the cluster gave no result: {str(error) or type(error).__name__}"))
        finally:
            future.cancel()

    def _wait(self, future: Any, seconds: float) -> RunResult:
        deadline = time.monotonic() + seconds
        last_manned = time.monotonic()
        while time.monotonic() < min(deadline, last_manned + _CONNECT_SECONDS):
            shell.refuse_if_stopping()
            with suppress(TimeoutError):
                result: RunResult = future.result(timeout=_POLL_SECONDS)
                return result
            if self._threads():
                last_manned = time.monotonic()
        raise TimeoutError("it has no worker" if time.monotonic() < deadline else "the time is up")

    def _threads(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def _connect(self) -> Any:
        try:
            import distributed
        except ImportError as error:
            raise Refusal("extra-missing", "`--on` needs Dask.", how_to_install("cluster")) from error
        try:
            return distributed.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            message = f"No Dask scheduler answers at {self._address}: {error}"
            fix = "Give a running scheduler's address, such as tcp://127.0.0.1:8786, or leave `--on` out."
            raise Refusal("cluster-unreachable", message, fix) from error


@cache
def _packed(project: Project, parent: str, trees: tuple[str, ...]) -> tuple[str, bytes]:
    """The trees, and the parent as a commit without history."""
    root = refs.working_commit(project.git, f"{parent}^{{tree}}", [])
    return root, transfer.pack(project.git, [root, *trees])
