"""One command's view of the receipts: what is there, what it has run itself, and what it still wants run."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from changeloop.contract.config import receipts_folder
from changeloop.contract.schema import Config
from changeloop.proof import binding, job_pool, runner
from changeloop.proof.job import Job
from changeloop.proof.keys import key_of
from changeloop.proof.receipts import Receipt, Receipts
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

Judgement = TypeVar("Judgement")

_MOST_RUNS_OF_A_KEY = 8  # a flaky key needs three, and trees that a setup tells apart one each


class Scheduler:
    def __init__(
        self,
        project: Project,
        *,
        only: Collection[str] = (),
        rerun: bool = False,
        audit: bool = False,
        jobs: int | None = None,
        executor: "runner.Executor | None" = None,
    ) -> None:
        self.project = project
        self.only = only
        self.rerun = rerun
        self.audit = audit
        self.jobs = jobs
        self.executor = executor
        self.wanted: dict[str, Job] = {}
        self.tried: Counter[str] = Counter()
        self.ran: dict[str, Job] = {}  # not those for which another process was quicker
        self._stores: dict[tuple[str, str], Receipts] = {}
        self._histories: dict[str, list[Receipt]] = {}

    def receipts(self, config: Config) -> Receipts:
        which = (config.receipts, config.signing.trusted)
        if which not in self._stores:
            self._stores[which] = Receipts(receipts_folder(self.project, config), config.signing.trusted)
        return self._stores[which]

    def job(self, subject: Subject, name: str, tree: str, purpose: str = "", files: Sequence[str] = ()) -> Job:
        key = key_of(self.project, subject.config, name, tree, subject.base.id, files)
        job = Job(name, subject.config, key, tree, subject.base.id, subject.change, purpose, files)
        return binding.bound(self.project, subject, job)

    def history(self, job: Job) -> list[Receipt]:
        if job.key.digest not in self._histories:
            self._histories[job.key.digest] = self.receipts(job.config).under(job.key.digest)
        return [receipt for receipt in self._histories[job.key.digest] if receipt.is_valid_for(job.key)]

    @property
    def consulted(self) -> set[str]:
        """The keys that judging has looked at."""
        return set(self._histories)

    def selects(self, name: str) -> bool:
        return not self.only or name in self.only

    def is_untried(self, job: Job) -> bool:
        return not self.tried[job.key.digest]

    def want(self, job: Job, why: str) -> None:
        if self.selects(job.name) and self.tried[job.key.digest] < _MOST_RUNS_OF_A_KEY:
            self.wanted.setdefault(job.key.digest, job._replace(why=why, earlier_runs=len(self.history(job))))

    def look(self, job: Job, why: str, *, retry: bool = False) -> Receipt | None:
        """A run to compare with, for which a failure is as good as a pass. It is wanted if there is none yet."""
        last = next(reversed(self.history(job)), None)
        if not last or (self.is_untried(job) and (self.rerun or (retry and last.status == "error"))):
            self.want(job, why)
        return last

    def settle(self, judge: Callable[[], Judgement]) -> Judgement:
        """Run what judging wants, and judge again after each run, until it wants nothing."""
        self.wanted.clear()
        judgement = judge()
        if not self.wanted:
            return judgement
        with job_pool.JobPool(self.project, self.executor, self.jobs) as pool:
            while True:
                for job in self.wanted.values():
                    pool.offer(job, self.receipts(job.config))
                if not pool.is_busy:
                    break
                for job, ran in pool.next_done():
                    self.tried[job.key.digest] += 1
                    self._histories.pop(job.key.digest, None)
                    if ran:
                        self.ran.setdefault(job.key.digest, job)
                self.wanted.clear()
                judgement = judge()
        return judgement
