"""What the last whole pass of a check showed: how long it took, and which files had tests."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from changeloop.proof.job import Job
from changeloop.proof.outcome import Outcome
from changeloop.store import records, work
from changeloop.store.project import Project

_OWNER = "_timings"


class Timing(NamedTuple):
    tree: str = ""
    seconds: float = 0
    files: Mapping[str, float] = {}  # with the seconds of each; empty unless every test named its file
    counts: Mapping[str, int] = {}  # of each file's tests


def last(project: Project, job: Job) -> Timing:
    return work.recall_as(Timing, project, _OWNER, _topic(job))


def expected_seconds(project: Project, job: Job) -> float:
    """Zero where nothing is known."""
    timing = last(project, job)
    return sum(timing.files.get(path, 0) for path in job.files) if job.files else timing.seconds


def note(project: Project, job: Job, outcome: Outcome, seconds: float) -> None:
    """A run that fails may have stopped early, and an audit sees other files, so neither counts."""
    if outcome.status != "pass" or job.files or job.sees_everything:
        return
    # The time that no test accounts for is shared out evenly. For some reports, that is all of it.
    each = max(seconds - sum(outcome.durations.values()), seconds / 100) / (len(outcome.tests) or 1)
    counts = Counter(test.file for test in outcome.tests)
    files = {path: round(count * each + outcome.durations.get(path, 0), 4) for path, count in counts.items()}
    work.note(project, _OWNER, _topic(job), Timing(job.tree, seconds, {} if "" in files else files, dict(counts)))


def _topic(job: Job) -> str:
    """All that may decide which files the runner takes, apart from the tree."""
    check, parts = job.check, job.key.parts
    return records.digest(job.name, check.run, check.report, check.inputs, parts.variables, parts.tools, parts.setup)[
        :16
    ]
