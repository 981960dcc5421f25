"""The claims' test files run before the whole suite, so that their failure is told in seconds."""

import posixpath
from collections.abc import Collection, Sequence

from changeloop.proof import claim_files, selectors
from changeloop.proof.findings import basis_of_claim
from changeloop.proof.job import Job, fit_a_command
from changeloop.proof.receipts import Receipt
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

WHY = "the claims' tests go first"


def job_before(scheduler: Scheduler, subject: Subject, whole: Job) -> Job | None:
    """A wrong guess at the claims' files costs a short run, never a verdict."""
    named = named_tests(subject, whole)
    if not named or not whole.check.run_tests or whole.key.fault or subject.at_land:
        return None
    project = scheduler.project
    files = claim_files.files_with(project, subject, whole.name, named)
    return job_for(scheduler, subject, whole.name, files) if can_narrow(project, subject, whole.name, files) else None


def job_for(scheduler: Scheduler, subject: Subject, check: str, files: Sequence[str]) -> Job:
    return scheduler.job(subject, check, subject.tree, "for the claims", files)


def named_tests(subject: Subject, whole: Job) -> list[str]:
    """The selectors of the check's claims, less those that a person has waived."""
    claims = (claim for claim in subject.contract.claims if claim.check == whole.name)
    due = (
        claim for claim in claims if not subject.waivers.of("claim", claim.id, basis_of_claim(claim, whole.key.digest))
    )
    return [selector for claim in due for selector in claim.tests]


def has_failed(subject: Subject, whole: Job, receipt: Receipt) -> bool:
    is_unloaded = any(test.outcome == "unloaded" and test.file for test in receipt.tests)
    return is_unloaded or bool(selectors.matching_any(named_tests(subject, whole), receipt.failures))


def can_narrow(project: Project, subject: Subject, check: str, files: Collection[str]) -> bool:
    """Whether `run_tests` can take these files, and they are few enough for two such runs to beat a whole one."""

    def are_few() -> bool:
        suite, endings = claim_files.suite_of(project, subject, check), {posixpath.splitext(path)[1] for path in files}
        alike = [path for path in suite if posixpath.splitext(path)[1] in endings]
        return set(suite).issuperset(files) and 2 * len(files) <= len(alike) and fit_a_command(files)

    settings = subject.config.checks[check], subject.config.tests
    question = ("few files", subject.tree, settings, sorted(files))
    return bool(files and subject.config.checks[check].run_tests) and project.cache.remember(question, are_few)
