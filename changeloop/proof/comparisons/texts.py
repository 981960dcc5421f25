"""What the text of a change tells about its tests. Each answer is remembered, so the readers load only once."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import TypeVar

from changeloop.contract import kinds, patterns
from changeloop.git import trees
from changeloop.proof.comparisons import bodies, edits, new_names, renames, rows, side_effects
from changeloop.proof.comparisons.spelled import Reach, Spelled
from changeloop.proof.rigging import inspection
from changeloop.proof.subject import Subject
from changeloop.store.project import Project

Value = TypeVar("Value")
Place = tuple[str, str]  # a file, and a test's name in it

_IMPORT = r"\b(?:from|import|import_module|require|pytest_plugins)\b(?:[^\n(]*\([^)]{0,2000}|[^\n]*)"
_MOST_ARGUMENTS = 200


class Texts:
    def __init__(self, project: Project, subject: Subject, changed_tests: Collection[str]) -> None:
        self._project = project
        self._subject = subject
        self._tests = list(changed_tests)
        tests = set(changed_tests)
        self._code = [path for path in subject.diff if path not in tests and re.search(kinds.CODE, path)]

    def tests_in(self, tree: str, paths: Iterable[str]) -> dict[Place, Spelled]:
        listed = sorted(set(filter(None, paths)))

        def read() -> dict[Place, Spelled]:
            texts = texts_of(self._project, tree, filter(bodies.can_read, listed))
            return {(path, name): body for path in texts for name, body in bodies.read(path, texts[path]).items()}

        return self._project.cache.remember(("tests spelled in", tree, listed), read) if listed else {}

    def helpers_among(self, paths: list[str]) -> list[str]:
        """Of the base's files. Node runs all in a test folder, and reports one without tests as a test."""

        def find() -> list[str]:
            return [path for path, text in self._old(paths).items() if re.search(r"\bexports?\b", text)]

        return self._about(("helpers", paths), find) if paths else []

    def reach(self, check: str) -> dict[str, Reach]:
        """For each test file that the change adds or edits, the old tests that it could make pass."""
        command = kinds.command_text(self._subject.config.checks[check].run or "")

        def of_added(path: str, text: str) -> Reach:
            return "any" if side_effects.may_affect_other_tests(path, text, command) else "none"

        def look() -> dict[str, Reach]:
            paths = [path for path in self._tests if not path.endswith(".snap")]
            old, code = self._old(paths), self._new(self._code)
            return {
                path: edits.reach_of(path, old[path], text, command, code) if path in old else of_added(path, text)
                for path, text in self._new(paths).items()
            }

        return self._about(("reach", command), look) if self._tests else {}

    def importers(self, paths: Collection[str]) -> set[str]:
        """The base's test files that may import one of these, at first hand or not."""

        def find() -> set[str]:
            tests = kinds.test_files(declared, patterns.files_of(self._project, tree))
            texts = self._old(path for path in tests if re.search(kinds.CODE, path))
            imports = {path: set(re.findall(r"[\w-]+", " ".join(re.findall(_IMPORT, texts[path])))) for path in texts}
            found, latest = set(paths), set(paths)
            while latest:
                names = [set(re.findall(r"[\w-]+", posixpath.basename(path))[:-1]) for path in latest]
                latest = {path for path in imports.keys() - found if any(name <= imports[path] for name in names)}
                found |= latest
            return found

        declared, tree = self._subject.config.tests, self._subject.base.tree
        return self._project.cache.remember(("importers", tree, declared, sorted(paths)), find)

    def new_names_used(self, paths: Collection[str]) -> dict[Place, str]:
        """The tests of some files that use a name which the change adds to the code, each with that name."""

        def find() -> dict[Place, str]:
            tests = self._new(paths)
            mentioned = set(re.findall(r"[\w$]+", " ".join(tests.values())))
            names = new_names.added(self._old(self._code), self._new(self._code)) & mentioned
            names -= self._taken(names)
            users = {path: new_names.used(path, text, names) for path, text in tests.items()}
            return {(path, test): name for path in users for test, name in users[path].items()}

        return self._about(("new names", sorted(paths)), find) if paths and self._code else {}

    def _taken(self, names: Collection[str]) -> set[str]:
        """Of which the base has a meaning too, in files that the change may not touch."""
        tree, endings = self._subject.base.tree, {posixpath.splitext(path)[1] for path in self._code}
        files = files_mentioning(self._project, tree, names, endings)[:_MOST_ARGUMENTS]
        tests = kinds.test_files(self._subject.config.tests, files)
        alike = (path for path in patterns.files_of(self._project, tree) if posixpath.splitext(path)[1] in endings)
        return new_names.taken(self._old(set(files).difference(tests)), self._old(tests)) | new_names.modules(alike)

    def dropped_repeats(self, path: str) -> "list[rows.Shortened]":
        """The tests of a file whose tables have lost only rows that repeated others."""

        def find() -> "list[rows.Shortened]":
            return rows.only_lost_repeats(path, self._old([path]).get(path, ""), self._new([path]).get(path, ""))

        return self._about(("repeats", path), find) if path in self._tests and bodies.can_read(path) else []

    @cached_property
    def keeps_state(self) -> bool:
        """Whether the code that changed leaves something behind, by which one test file can break another."""
        code = list(filter(bodies.can_read, self._code))
        return bool(code) and self._about("state", lambda: inspection.keeps_state(self._old(code), self._new(code)))

    @cached_property
    def test_aware_code(self) -> dict[str, str]:
        """The source files that begin to ask whether they are under test, with the words that do."""

        def find() -> dict[str, str]:
            now = {path: side_effects.runner_mentions(text) for path, text in self._new(self._code).items()}
            aware = [path for path in now if now[path]]
            was = {path: side_effects.runner_mentions(text) for path, text in self._old(aware).items()}
            return {path: now[path][-1] for path in aware if len(now[path]) > len(was.get(path, ()))}

        return self._about("test aware", find) if self._code else {}

    @cached_property
    def renamed(self) -> dict[str, str]:
        def find() -> dict[str, str]:
            old_code, new_code = self._old(self._code), self._new(self._code)
            return renames.renamed(old_code, new_code, self._old(self._tests), self._new(self._tests))

        edits_tests = any(self._subject.diff[path].old for path in self._tests)
        return self._about("renamed", find) if self._code and edits_tests else {}

    @cached_property
    def moved(self) -> list[str]:
        return self._about("moved", lambda: renames.moved(self._old(self._code), self._new(self._code)))

    def old_tests_renamed(self) -> dict[str, bytes]:
        old = self._old(path for path in self._tests if re.search(kinds.CODE, path))
        new = {path: renames.applied(self.renamed, path, text) for path, text in old.items()}
        return {path: text.encode(errors="surrogateescape") for path, text in new.items() if text != old[path]}

    def all_old_tests(self) -> list[str]:
        """The base's test files, less the runner's own and hidden ones."""

        def find() -> list[str]:
            files = kinds.test_files(declared, patterns.files_of(self._project, tree))
            runners = set(patterns.select(kinds.RUNNER_FILES, files))
            return [path for path in files if path not in runners and not path.rpartition("/")[2].startswith(".")]

        declared, tree = self._subject.config.tests, self._subject.base.tree
        return self._project.cache.remember(("old tests", tree, declared), find)

    def _about(self, question: object, work_out: Callable[[], Value]) -> Value:
        # Blobs, not trees: an edit to the contract changes no answer.
        sides = [(path, self._subject.diff[path]) for path in (*self._tests, *self._code)]
        return self._project.cache.remember((question, self._subject.base.tree, self._tests, sides), work_out)

    def _old(self, paths: Iterable[str]) -> dict[str, str]:
        return texts_of(self._project, self._subject.base.tree, paths)

    def _new(self, paths: Iterable[str]) -> dict[str, str]:
        return texts_of(self._project, self._subject.tree, paths)


def files_mentioning(project: Project, tree: str, words: Collection[str], endings: Collection[str]) -> list[str]:
    if not words:
        return []
    wanted = (part for word in sorted(words)[:_MOST_ARGUMENTS] for part in ("-e", word[:100]))
    search = ("grep", "-lIzFw", "--no-color", *wanted, tree, "--", *(f"*{ending}" for ending in sorted(endings)))
    return [row.removeprefix(f"{tree}:") for row in project.git.attempt(*search).text.split("\0") if row]


def texts_of(project: Project, tree: str, paths: Iterable[str]) -> dict[str, str]:
    """Of those paths that the tree has."""
    listed = list(paths)
    # Listing a large tree is slow, and a command line takes only so many paths.
    files = trees.listing(project.git, tree, listed if len(listed) <= _MOST_ARGUMENTS else ()) if listed else {}
    blobs = trees.read(project.git, {path: files[path] for path in listed if path in files})
    return {path: blob.decode("utf-8-sig", "surrogateescape") for path, blob in blobs.items()}
