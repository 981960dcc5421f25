"""The trees between a base and a snapshot: one's code with the other's test files."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property

from changeloop.contract import kinds, patterns
from changeloop.git import trees
from changeloop.proof.subject import Subject
from changeloop.store.project import Project


class Swaps:
    def __init__(self, project: Project, subject: Subject) -> None:
        self._project = project
        self._subject = subject

    @cached_property
    def changed_tests(self) -> list[str]:
        return self.test_files(self._subject.diff)

    @cached_property
    def edited_tests(self) -> list[str]:
        """The base's test files that the change edits or deletes."""
        return [path for path in self.changed_tests if self._subject.diff[path].old]

    @cached_property
    def changed_runner_files(self) -> list[str]:
        return self._select(kinds.RUNNER_FILES, self.changed_tests)

    @cached_property
    def changed_manifests(self) -> list[str]:
        return self._select(kinds.RUNNER_MANIFESTS, list(self._subject.diff))

    def test_files(self, paths: Collection[str]) -> list[str]:
        declared, listed = self._subject.config.tests, sorted(paths)
        return self._project.remember(("test files", declared, listed), lambda: kinds.test_files(declared, listed))

    def base_with_new_tests(self, without: Collection[str] = (), *, old_runner: bool = False) -> str:
        kept = self.changed_runner_files if old_runner else ()
        edits = {path: self._subject.diff[path].new for path in self.changed_tests if path not in kept}
        return self._edited(self._subject.base.tree, edits | dict.fromkeys(without))

    def snapshot_with_old_tests(self, without: Collection[str] = ()) -> str:
        edits = {path: self._subject.diff[path].old for path in self.changed_tests}
        return self._edited(self._subject.tree, edits | dict.fromkeys(without))

    def _select(self, wanted: tuple[str, ...], paths: list[str]) -> list[str]:
        return self._project.remember(("select", wanted, paths), lambda: patterns.select(wanted, paths))

    def _edited(self, tree: str, edits: Mapping[str, trees.Entry | None]) -> str:
        return _made(self._project, tree, tuple(edits.items())) if edits else tree


@cache
def _made(project: Project, tree: str, edits: tuple[tuple[str, trees.Entry | None], ...]) -> str:
    def make() -> str:
        return trees.edited(project.git, tree, dict(edits))

    known = project.remember(("edited", tree, edits), make)
    # No ref holds these trees, so git may have collected one since.
    return known if trees.exists(project.git, known) else make()
