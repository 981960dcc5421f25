"""A package of a workspace that gains its first tests, which no check would run."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence

from changeloop.contract import kinds, needs, patterns
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.subject import Subject, diff_between
from changeloop.store import records
from changeloop.store.project import Project

_TESTS = ("*.test.*", "*.spec.*", "__tests__/", "test_*.py", "*_test.py", "*_test.go", "*.rs", "**/test/*.*[jt]s")


def findings_of(project: Project, subject: Subject, verdicts: Sequence[CheckVerdict]) -> Iterator[Finding]:
    if not any(check.package for check in subject.config.checks.values()):
        return
    base, tree = (subject.own.base, subject.own.tree) if subject.own else (subject.base.tree, subject.tree)
    question = ("first tests", base, tree, subject.tree, subject.config)
    first_tests = project.cache.remember(question, lambda: _first_tests(project, subject, base, tree))
    for folder, paths in first_tests.items():
        if not any(_may_run(verdict, folder, paths) for verdict in verdicts):
            message = f"No check runs the tests in {paths[0]}, as none has `package: {folder}`."
            fix = f"Add such a check to {kinds.CONFIG_FILE}. It counts once it has landed, so run these tests yourself."
            yield Finding("package-unchecked", folder, message, fix, place=paths[0], basis=records.digest(folder))


def _first_tests(project: Project, subject: Subject, base: str, tree: str) -> dict[str, list[str]]:
    """By package. Those outside every package count as the root's."""
    checks = [check for check in subject.config.checks.values() if check.package]
    every = {
        folder for check in checks for folder in needs.of_check(project, subject.config, check, subject.tree).packages
    }
    innermost_first = sorted(every, reverse=True)

    def by_package(paths: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in patterns.select([*_TESTS, "!/openspec/", "!*.json", "!*.y*ml"], paths):
            found.setdefault(next((each for each in innermost_first if path.startswith(f"{each}/")), "."), []).append(
                path
            )
        return found

    added = by_package(path for path, sides in diff_between(project, base, tree).items() if not sides.old)
    settled = {posixpath.normpath(check.package or ".") for check in checks if kinds.runs_tests(check)}
    settled.update(by_package(patterns.files_of(project, base)) if added.keys() - settled else ())
    return {folder: paths for folder, paths in added.items() if every and folder not in settled}


def _may_run(verdict: CheckVerdict, folder: str, paths: list[str]) -> bool:
    """A check of the whole project. Without its report, there is no telling."""
    if verdict.job.check.package or not kinds.runs_tests(verdict.job.check):
        return False
    files = [test.file for test in verdict.receipt.tests] if verdict.receipt else []
    return not files or any(not file or file in paths or file.startswith(f"{folder}/") for file in files)
