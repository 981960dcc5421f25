"""Works out a first `changeloop.yaml` from a project's manifests, without running them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from changeloop.contract.detect import cargo, go, make, node, python
from changeloop.contract.detect.ecosystem import Ecosystem, Guess
from changeloop.contract.detect.folder import Folder
from changeloop.contract.detect.rendering import render
from changeloop.contract.patterns import select

__all__ = ["Ecosystem", "Guess", "detect", "render"]

_Detector = Callable[[Folder], Ecosystem]

_TOOLCHAINS: list[tuple[Sequence[str], _Detector]] = [
    (python.MANIFESTS, python.detect),
    (cargo.MANIFESTS, cargo.detect),
    (go.MANIFESTS, go.detect),
    (node.MANIFESTS, node.detect),
]
_BARE_PYTHON = ("test_*.py", "*_test.py")
_NOT_THE_PROJECT = (
    *(".*/", "_*/", "node_modules/", "vendor/", "third_party/", "doc/", "docs/", "example*/", "sample*/", "demo*/"),
    *("bench*/", "fuzz/", "test/", "tests/", "testdata/", "fixtures/", "templates/", "sandboxes/", "/*/*/*/"),
)


def detect(root: Path, files: Sequence[str]) -> Guess:
    aside = set(select(_NOT_THE_PROJECT, files))
    own = [file for file in files if file not in aside]
    found = [
        ecosystem
        for manifests, detector in _TOOLCHAINS
        for ecosystem in _outermost(detector, root, _homes(manifests, own), files)
    ]
    top = Folder(root, "", files)
    if top.has(*make.MANIFESTS) and not any(ecosystem.has_tests for ecosystem in found):
        found.append(_examine(make.detect, top))
    if top.matching(*_BARE_PYTHON) and not any(ecosystem.has_tests for ecosystem in found):
        found.append(_examine(python.detect, top))
    # A manifest without tests often only holds a formatter's settings.
    tested = [ecosystem for ecosystem in found if ecosystem.has_tests]
    chosen = sorted(tested or found, key=lambda ecosystem: (not ecosystem.check, ecosystem.folder))
    ignore = [_anchored(line, ecosystem.folder) for ecosystem in chosen for line in ecosystem.ignore]
    return Guess(chosen, list(dict.fromkeys(ignore)), list(dict.fromkeys(_doubts(found))))


def _homes(manifests: Sequence[str], files: Sequence[str]) -> list[str]:
    parts = (file.rpartition("/") for file in files)
    return sorted({folder + slash for folder, slash, name in parts if name in manifests})


def _outermost(detector: _Detector, root: Path, homes: list[str], files: Sequence[str]) -> list[Ecosystem]:
    """A folder that runs tests speaks for those inside it."""
    found: list[Ecosystem] = []
    for home in homes:
        if not any(outer.has_tests and home.startswith(outer.folder) for outer in found):
            found.append(_examine(detector, Folder(root, home, files)))
    return found


def _examine(detector: _Detector, folder: Folder) -> Ecosystem:
    ecosystem = detector(folder)
    return ecosystem._replace(folder=folder.prefix, unknown=[*folder.faults, *ecosystem.unknown])


def _anchored(line: str, folder: str) -> str:
    return f"/{folder}{line[1:]}" if line.startswith("/") else line


def _doubts(found: list[Ecosystem]) -> Iterator[str]:
    for ecosystem in found:
        yield from ecosystem.unknown
        if not ecosystem.has_tests:
            yield f"No tests were found for {ecosystem.name} in {ecosystem.folder or 'the top folder'}."
        elif ecosystem.check and not ecosystem.check.report:
            yield f"`{ecosystem.check.run}` writes no report that is known here, so claims cannot name its tests."
    if not any(ecosystem.check for ecosystem in found):
        yield "No test command was found: put yours under `checks.unit.run` in changeloop.yaml."
