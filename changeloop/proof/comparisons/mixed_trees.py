"""The trees between a base and a snapshot: one's code with the other's test files."""

from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property
from typing import Literal

from changeloop.contract import kinds, manifests, needs, patterns, scripts
from changeloop.git import trees
from changeloop.proof.comparisons.texts import Texts
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

Side = Literal["old", "new"]
Runner = Literal["old", "new files", "new files and settings"]


class MixedTrees:
    def __init__(self, project: Project, subject: Subject) -> None:
        self._project = project
        self._subject = subject
        self._present: set[str] = set()

    @cached_property
    def texts(self) -> Texts:
        return Texts(self._project, self._subject, self.changed_tests)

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
        question = ("test files", declared, listed)
        return self._project.cache.remember(question, lambda: kinds.test_files(declared, listed))

    def seen_by(self, check: str, paths: Collection[str]) -> list[str]:
        config, listed = self._subject.config, sorted(paths)
        part = needs.of_check(self._project, config, config.checks[check], self._subject.tree).part
        return self._project.cache.remember(("among", part, listed), lambda: part.among(listed))

    def changed_scripts(self, check: str) -> list[str]:
        """The changed files that a check's command starts as programs, or that `python -m` would find first."""
        return [path for path in scripts.of_check(self._subject.config.checks[check]) if path in self._subject.diff]

    def added_scripts(self, check: str) -> list[str]:
        """The new files without which the check cannot start."""
        diff, started = self._subject.diff, scripts.started_by(self._subject.config.checks[check])
        return [path for path in started if path in diff and not diff[path].old]

    def resteers(self, check: str) -> bool:
        return bool(self.changed_runner_files or self.changed_scripts(check) or self._settings("old"))

    def base_without(self, paths: Collection[str]) -> str:
        return self._edited(self._subject.base.tree, dict.fromkeys(paths))

    def base_with_new_tests(self, check: str, without: Collection[str] = (), runner: Runner = "new files") -> str:
        kept = self.changed_runner_files if runner == "old" else ()
        taken = (path for path in (*self.changed_tests, *self.added_scripts(check)) if path not in kept)
        edits = {path: self._subject.diff[path].new for path in taken}
        settings = self._settings("new") if runner == "new files and settings" else {}
        return self._edited(self._subject.base.tree, edits | settings | dict.fromkeys(without))

    def snapshot_with_old_tests(self, check: str, without: Collection[str] = ()) -> str:
        """With all that ran them too: the check's scripts, and the runner's settings in the manifests."""
        scripts = (path for path in self.changed_scripts(check) if path not in self.added_scripts(check))
        edits = {path: self._subject.diff[path].old for path in (*self.changed_tests, *scripts)}
        edits |= self._settings("old")
        if self.texts.renamed:
            sides = [(path, edits[path]) for path in self.changed_tests]
            edits |= self._stored(("renamed tests", self.texts.renamed, sides), self.texts.old_tests_renamed, "old")
        return self._edited(self._subject.tree, edits | dict.fromkeys(without))

    def _settings(self, side: Side) -> dict[str, trees.Entry]:
        """The other side's manifests with this side's settings for the runner, where those differ."""

        def graft() -> dict[str, bytes]:
            old, new = (self._contents(self.changed_manifests, each) for each in ("old", "new"))
            hosts, donors = (new, old) if side == "old" else (old, new)
            paths = [path for path in self.changed_manifests if path in hosts or not path.endswith("package.json")]
            grafted = {}
            for path in paths:
                host = hosts.get(path, b"")
                if (content := manifests.with_test_settings_of(path, host, donors.get(path, b""))) != host:
                    grafted[path] = content
            return grafted

        sides = [(path, self._subject.diff[path]) for path in self.changed_manifests]
        return self._stored(("settings", side, sides), graft, side) if sides else {}

    def _contents(self, paths: Collection[str], side: str) -> dict[str, bytes]:
        entries = {path: getattr(self._subject.diff[path], side) for path in paths}
        return trees.read(self._project.git, {path: entry for path, entry in entries.items() if entry})

    def _stored(self, question: object, make: Callable[[], dict[str, bytes]], side: Side) -> dict[str, trees.Entry]:
        """Files that neither side has as they are, put into the object store."""
        git = self._project.git

        def store() -> dict[str, str]:
            return {path: trees.store(git, content).id for path, content in make().items()}

        ids = self._project.cache.remember(question, store)
        if not self._present.issuperset(ids.values()):
            ids = ids if all(trees.exists(git, blob) for blob in ids.values()) else store()
            self._present.update(ids.values())
        models = {path: getattr(self._subject.diff[path], side) for path in ids}
        return {path: trees.Entry(old.mode if old else trees.FILE_MODE, ids[path]) for path, old in models.items()}

    def _select(self, wanted: tuple[str, ...], paths: list[str]) -> list[str]:
        return self._project.cache.remember(("select", wanted, paths), lambda: patterns.select(wanted, paths))

    def _edited(self, tree: str, edits: Mapping[str, trees.Entry | None]) -> str:
        return _made(self._project, tree, tuple(edits.items())) if edits else tree


@cache
def _made(project: Project, tree: str, edits: tuple[tuple[str, trees.Entry | None], ...]) -> str:
    def make() -> str:
        return trees.edited(project.git, tree, dict(edits))

    known = project.cache.remember(("edited", tree, edits), make)
    # No ref points to these trees, so git may have collected one since.
    return known if trees.exists(project.git, known) else make()
