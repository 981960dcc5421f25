"""Running jobs side by side, and stopping them all together."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Self

from changeloop.proof import runner
from changeloop.proof.job import Job
from changeloop.proof.receipts import Receipts
from changeloop.sandbox import shell
from changeloop.store.project import Project

_MOST_THREADS = 64
_WAKE_SECONDS = 0.1


class JobPool:
    def __init__(self, project: Project, executor: runner.Executor | None, most: int | None) -> None:
        self._project = project
        self._most = most
        self._executor = executor or runner.LocalExecutor(project, most)
        self._threads = ThreadPoolExecutor(_MOST_THREADS)
        self._running: dict[Future[bool], Job] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._running:
            with shell.stopping_all():
                wait(self._running)
        self._threads.shutdown()

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def offer(self, job: Job, receipts: Receipts) -> None:
        """Start the job if there is room for it."""
        room = self._executor.capacity(job)
        if len(self._running) < (self._most or room) and not self._clashes(job):
            self._running[self._threads.submit(runner.run, self._project, receipts, job, self._executor)] = job

    def next_done(self) -> list[tuple[Job, bool]]:
        """Wait for a job to end. With each comes whether it ran, as against finding that another process had."""
        # A Ctrl-C that the system hands to another thread wakes no wait here, so each one is short.
        while not (done := wait(self._running, _WAKE_SECONDS, FIRST_COMPLETED).done):
            self._project.progress.waiting()
        return [(self._running.pop(future), future.result()) for future in done]

    def _clashes(self, job: Job) -> bool:
        running = self._running.values()
        if job.exclusive and any(other.exclusive == job.exclusive for other in running):
            return True
        # Two runs of a suite that has a fixed port or file would fail each other, and one failure may be a claim's red.
        if not (job.check.shards or job.check.isolate) and any(other.name == job.name for other in running):
            return True
        return any(other.key.digest == job.key.digest for other in running)
