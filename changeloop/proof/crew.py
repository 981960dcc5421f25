"""Running jobs side by side, and stopping them all together."""

from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Self

from changeloop.proof import runner
from changeloop.proof.bench import Bench, Job
from changeloop.sandbox import scratch, shell

_MOST_THREADS = 64
_WAKE_SECONDS = 0.1


class Crew:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._threads = ThreadPoolExecutor(_MOST_THREADS)
        self._capacity = bench.elsewhere.capacity() if bench.elsewhere else None
        self._running: dict[Future[bool], Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._running:
            with shell.stopping_all():
                wait(self._running)
        self._threads.shutdown()

    def take(self, jobs: Iterable[Job]) -> bool:
        """Start as many of the jobs as there is room for. Says whether any is running."""
        for job in jobs:
            pool = scratch.pool_size(job.config, self._bench.jobs)
            if len(self._running) < (self._bench.jobs or self._capacity or pool) and not self._clashes(job):
                receipts = self._bench.receipts(job.config)
                self._running[
                    self._threads.submit(runner.run, self._bench.project, receipts, job, pool, self._bench.elsewhere)
                ] = job
        return bool(self._running)

    def next_done(self) -> list[tuple[Job, bool]]:
        """Wait for a job to end. With each comes whether it ran, as against finding that another process had."""
        # A Ctrl-C that the system hands to another thread wakes no wait here, so each one is short.
        while not (done := wait(self._running, _WAKE_SECONDS, FIRST_COMPLETED).done):
            pass
        return [(self._running.pop(future), future.result()) for future in done]

    def _clashes(self, job: Job) -> bool:
        exclusive = job.exclusive
        return any(
            other.key.digest == job.key.digest or (exclusive and other.exclusive == exclusive)
            for other in self._running.values()
        )
