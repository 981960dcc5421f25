"""What the text of a change tells about its tests. Each answer is remembered, so the readers load only once."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple, TypeVar

from changeloop.contract import kinds, patterns
from changeloop.git import trees
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

Value = TypeVar("Value")
Place = tuple[str, str]  # a file, and a test's name in it

_CODE = r"\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|scala|cs|php|swift|c|cc|cpp|h)$"
_MOST_ARGUMENTS = 200


class Spelled(NamedTuple):
    digest: str
    is_hollow: bool


class Texts:
    def __init__(self, project: Project, subject: Subject, changed_tests: Collection[str]) -> None:
        self._project = project
        self._subject = subject
        self._tests = list(changed_tests)
        self._code = [path for path in subject.diff if path not in changed_tests and re.search(_CODE, path)]

    def tests_in(self, tree: str, paths: Iterable[str]) -> dict[Place, Spelled]:
        listed = sorted(set(filter(None, paths)))

        def read() -> list[tuple[str, str, str, bool]]:
            from changeloop.proof.comparisons import bodies

            texts = self._read(tree, filter(bodies.can_read, listed))
            return [(path, name, *body) for path in texts for name, body in bodies.read(path, texts[path]).items()]

        rows = self._project.remember(("tests in", tree, listed), read) if listed else []
        return {(path, name): Spelled(digest, is_hollow) for path, name, digest, is_hollow in rows}

    def helpers_among(self, paths: list[str]) -> list[str]:
        """Of the base's files. Node runs all in a test folder, and reports one without tests as a test."""

        def find() -> list[str]:
            return [path for path, text in self._old(paths).items() if re.search(r"\bexports?\b", text)]

        return self._about(("helpers", paths), find) if paths else []

    def has_meddling_test(self, check: str) -> bool:
        command = kinds.command_text(self._subject.config.checks[check].run or "")

        def look() -> bool:
            from changeloop.proof.comparisons.meddling import may_affect_other_tests

            return any(may_affect_other_tests(path, text, command) for path, text in self._new(self._tests).items())

        return bool(self._tests) and self._about(("meddling", command), look)

    @cached_property
    def test_aware_code(self) -> dict[str, str]:
        """The source files that begin to ask whether they are under test, with the words that do."""

        def find() -> dict[str, str]:
            from changeloop.proof.comparisons.meddling import runner_mentions

            aware = {path: found for path, text in self._new(self._code).items() if (found := runner_mentions(text))}
            old = self._old(aware)
            return {p: found[-1] for p, found in aware.items() if len(found) > len(runner_mentions(old.get(p, "")))}

        return self._about("test aware", find) if self._code else {}

    @cached_property
    def renamed(self) -> dict[str, str]:
        def find() -> dict[str, str]:
            from changeloop.proof.comparisons.renames import renamed

            return renamed(self._old(self._code), self._new(self._code), self._old(self._tests), self._new(self._tests))

        edits_tests = any(self._subject.diff[path].old for path in self._tests)
        return self._about("renamed", find) if self._code and edits_tests else {}

    @cached_property
    def moved(self) -> list[str]:
        def find() -> list[str]:
            from changeloop.proof.comparisons.renames import moved

            return moved(self._old(self._code), self._new(self._code))

        return self._about("moved", find)

    def old_tests_renamed(self) -> dict[str, bytes]:
        from changeloop.proof.comparisons.renames import applied

        old = self._old(path for path in self._tests if re.search(_CODE, path))
        new = {path: applied(self.renamed, path, text) for path, text in old.items()}
        return {path: text.encode(errors="surrogateescape") for path, text in new.items() if text != old[path]}

    def all_old_tests(self) -> list[str]:
        """The base's test files, less the runner's own and hidden ones."""

        def find() -> list[str]:
            files = kinds.test_files(declared, patterns.files_of(self._project, tree))
            runners = set(patterns.select(kinds.RUNNER_FILES, files))
            return [path for path in files if path not in runners and not path.rpartition("/")[2].startswith(".")]

        declared, tree = self._subject.config.tests, self._subject.base.tree
        return self._project.remember(("old tests", tree, declared), find)

    def _about(self, question: object, work_out: Callable[[], Value]) -> Value:
        # Blobs, not trees: an edit to the contract changes no answer.
        sides = [(path, self._subject.diff[path]) for path in (*self._tests, *self._code)]
        return self._project.remember((question, self._subject.base.tree, self._tests, sides), work_out)

    def _old(self, paths: Iterable[str]) -> dict[str, str]:
        return self._read(self._subject.base.tree, paths)

    def _new(self, paths: Iterable[str]) -> dict[str, str]:
        return self._read(self._subject.tree, paths)

    def _read(self, tree: str, paths: Iterable[str]) -> dict[str, str]:
        listed = list(paths)
        git = self._project.git
        # Listing a large tree is slow, and a command line holds only so many paths.
        files = trees.listing(git, tree, listed if len(listed) <= _MOST_ARGUMENTS else ()) if listed else {}
        blobs = trees.read(git, {path: files[path] for path in listed if path in files})
        return {path: blob.decode("utf-8-sig", "surrogateescape") for path, blob in blobs.items()}
