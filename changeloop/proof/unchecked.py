"""Changed code that no check reads, so that the proof says nothing about it."""

from collections.abc import Iterator, Sequence

from changeloop.contract import kinds, needs, patterns
from changeloop.errors import listing
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.subject import Subject, diff_between
from changeloop.store.project import Project

_CODE = ("**", f"!/{kinds.CONFIG_FILE}", "!.gitignore", "!.gitattributes", "!.gitmodules", "!.gitkeep")


def findings_of(project: Project, subject: Subject, verdicts: Sequence[CheckVerdict]) -> Iterator[Finding]:
    names = [verdict.name for verdict in verdicts if kinds.reads_tree(verdict.job.check)]
    base, tree = (subject.own.base, subject.own.tree) if subject.own else (subject.base.tree, subject.tree)

    def unread() -> list[str]:
        paths = patterns.select(_CODE, kinds.not_prose(diff_between(project, base, tree)))
        for name in names:
            read = _read_by(project, subject, name, paths)
            paths = [path for path in paths if path not in read]
        return paths

    if paths := project.cache.remember(("unchecked", base, tree, subject.tree, names, subject.config), unread):
        message = f"No check reads {listing(paths, 10)}, so the proof says nothing about that code."
        fix = "Read it before you accept. To have it checked, add it to the `inputs` of a check."
        yield Finding("unchecked", "", message, fix, blocking=False, place=paths[0])


def _read_by(project: Project, subject: Subject, name: str, paths: list[str]) -> set[str]:
    """Every check sees the manifests and the tools' settings, but only a test run is taken to try them."""
    check = subject.config.checks[name]
    found = needs.of_check(project, subject.config, check, subject.tree)
    settings = set(kinds.settings_among(paths))
    read = {*patterns.select(found.part.patterns, paths), *found.scripts}
    read.update(path for path in found.part.among(paths) if path not in settings)
    setup = needs.of_setup(project, subject.config, subject.tree)
    read.update(setup.scripts, patterns.select(subject.config.setup.inputs or (), paths))
    if kinds.runs_tests(check):
        read.update(paths if setup.builds_from_source else settings)
    return read
