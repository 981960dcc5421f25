"""The run of a check on the base as it is."""

from changeloop.contract import kinds, needs
from changeloop.git import trees
from changeloop.proof.job import Job
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject


def job_on_base(scheduler: Scheduler, subject: Subject, check: str) -> Job:
    """A tip that cl landed was proven without its proof.json, and that run serves even a check that sees the file."""
    project, base = scheduler.project, subject.base
    job = scheduler.job(subject, check, base.tree, "on the base")
    if job.key.fault or scheduler.history(job) or not kinds.reads_tree(job.check):
        return job
    added = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", f"{base.id}^", base.id)
    search = (*added, "--", f":(glob){kinds.ARCHIVE}/*/proof.json")
    rows = project.cache.remember(search, lambda: project.git.attempt(*search).text.split("\0"))
    proofs = needs.of_check(project, subject.config, job.check, base.tree).part.among(filter(None, rows))
    if not proofs:
        return job
    proven = scheduler.job(subject, check, trees.edited(project.git, base.tree, dict.fromkeys(proofs)), job.purpose)
    return proven if scheduler.history(proven) else job
