"""Where the tests that claims name are written. Before a run, only the text can tell."""

import posixpath
import re
from collections.abc import Collection, Sequence

from changeloop.contract import kinds, needs, patterns
from changeloop.proof.subject import Subject
from changeloop.store.project import Project


def files_with(project: Project, subject: Subject, check: str, named: Sequence[str]) -> list[str]:
    settings = subject.config.checks[check], subject.config.tests
    question = ("claims' files", subject.base.tree, subject.tree, named, settings)
    return project.cache.remember(question, lambda: _files_with(project, subject, check, named))


def suite_of(project: Project, subject: Subject, check: str) -> list[str]:
    seen = needs.of_check(project, subject.config, subject.config.checks[check], subject.tree).part
    files = seen.among(kinds.test_files(subject.config.tests, patterns.files_of(project, subject.tree)))
    return sorted(set(files) - set(patterns.select(kinds.RUNNER_FILES, files)))


def _files_with(project: Project, subject: Subject, check: str, named: Sequence[str]) -> list[str]:
    suite = [path for path in suite_of(project, subject, check) if re.search(kinds.CODE, path)]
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
