"""The claims' test files run before the whole suite, so that their failure is told in seconds."""

import posixpath
import re
from collections.abc import Collection, Sequence

from changeloop.contract import kinds, needs, patterns
from changeloop.proof import selectors
from changeloop.proof.findings import basis_of_claim
from changeloop.proof.job import Job, fit_a_command
from changeloop.proof.receipts import Receipt
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

WHY = "the claims' tests go first"


def job_before(scheduler: Scheduler, subject: Subject, whole: Job) -> Job | None:
    """Only the text can tell yet where the claims' tests are. A wrong guess costs a short run, never a verdict."""
    named = named_tests(subject, whole)
    if not named or not whole.check.run_tests or whole.key.fault or subject.at_land:
        return None
    project = scheduler.project
    question = ("claims' files", subject.base.tree, subject.tree, named, whole.check, subject.config.tests)
    files = project.cache.remember(question, lambda: _files_with(project, subject, whole.name, named))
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
        suite, endings = _test_files(project, subject, check), {posixpath.splitext(path)[1] for path in files}
        alike = [path for path in suite if posixpath.splitext(path)[1] in endings]
        return set(suite).issuperset(files) and 2 * len(files) <= len(alike) and fit_a_command(files)

    settings = subject.config.checks[check], subject.config.tests
    question = ("few files", subject.tree, settings, sorted(files))
    return bool(files and subject.config.checks[check].run_tests) and project.cache.remember(question, are_few)


def _test_files(project: Project, subject: Subject, check: str) -> list[str]:
    seen = needs.of_check(project, subject.config, subject.config.checks[check], subject.tree).part
    files = seen.among(kinds.test_files(subject.config.tests, patterns.files_of(project, subject.tree)))
    return sorted(set(files) - set(patterns.select(kinds.RUNNER_FILES, files)))


def _files_with(project: Project, subject: Subject, check: str, named: Sequence[str]) -> list[str]:
    suite = [path for path in _test_files(project, subject, check) if re.search(kinds.CODE, path)]
    found: set[str] = set()
    for selector in named:
        start, end = selector.removeprefix("./").partition("::")[0], selector.rpartition("::")[2]
        files = [start] if start in suite else _mentioning(project, subject.tree, end, suite)
        found.update([path for path in files if path in subject.diff] or files)
    return sorted(found)


def _mentioning(project: Project, tree: str, name: str, files: Collection[str]) -> list[str]:
    bare = re.sub(r"^\w+\.(?=\w+$)", "", name.partition("[")[0])  # without the parameters, or a class before a dot
    words = max(bare.split("*"), key=len)
    endings = {f"*{posixpath.splitext(path)[1]}" for path in files}
    if not words or not endings:
        return []
    search = ("grep", "-lIzF" if "*" in bare else "-lIzFw", "--no-color", "-e", words, tree, "--", *sorted(endings))
    rows = project.git.attempt(*search).text.split("\0")
    return sorted({row.removeprefix(f"{tree}:") for row in rows}.intersection(files))
