"""Works out a first `changeloop.yaml` from a project's manifests, without running its code."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from changeloop.contract.detect import cargo, commit_rules, go, make, node, packages, python
from changeloop.contract.detect.ecosystem import NOT_THE_PRODUCT, NOT_WORTH_BUILDING, Ecosystem, Guess
from changeloop.contract.detect.folder import Folder
from changeloop.contract.detect.rendering import render
from changeloop.contract.patterns import select, selects

__all__ = ["Ecosystem", "Guess", "detect", "render"]

_Detector = Callable[[Folder], Ecosystem]

_BARE_PYTHON = ("test_*.py", "*_test.py")
_NOT_THE_PROJECT = (*NOT_THE_PRODUCT, "/*/*/*/")


def detect(root: Path, files: Sequence[str], subjects: Sequence[str] = ()) -> Guess:
    """`subjects` are those of the latest commits."""
    aside = set(select(_NOT_THE_PROJECT, files))
    own = [file for file in files if file not in aside]
    found = []
    for toolchain in (python, cargo, go, node):
        found += _outermost(toolchain.detect, root, _homes(toolchain.MANIFESTS, own), files)
    top = Folder(root, "", files)
    if top.has(*make.MANIFESTS) and not any(ecosystem.has_tests for ecosystem in found):
        found.append(_examine(make.detect, top))
    if top.matching(*_BARE_PYTHON) and not any(ecosystem.has_tests for ecosystem in found):
        found.append(_examine(python.detect, top))
    # A manifest without tests often only contains a formatter's settings.
    tested = [ecosystem for ecosystem in found if ecosystem.has_tests]
    kept = [*tested, *_only_built(found)] if tested else found
    chosen = sorted(kept, key=lambda ecosystem: (not ecosystem.checks, not ecosystem.has_tests, ecosystem.folder))
    ignore = [_anchored(line, ecosystem.folder) for ecosystem in chosen for line in ecosystem.ignore]
    return Guess(
        chosen,
        list(dict.fromkeys(ignore)),
        list(dict.fromkeys(_unknowns(found))),
        commit_rules=commit_rules.detect(top, subjects),
    )


def _only_built(found: list[Ecosystem]) -> list[Ecosystem]:
    """Such as a `frontend/`. A folder that holds other projects may build anything, such as their manual."""
    built = (
        each for each in found if each.check and each.check.only_builds and not selects(NOT_WORTH_BUILDING, each.folder)
    )
    return [
        each for each in built if not any(other is not each and other.folder.startswith(each.folder) for other in found)
    ]


def _homes(manifests: Sequence[str], files: Sequence[str]) -> list[str]:
    parts = (file.rpartition("/") for file in files)
    return sorted({folder + slash for folder, slash, name in parts if name in manifests})


def _outermost(detector: _Detector, root: Path, homes: list[str], files: Sequence[str]) -> list[Ecosystem]:
    """Folders inside one that runs tests are not examined."""
    found: list[Ecosystem] = []
    for home in homes:
        if not any(outer.has_tests and home.startswith(outer.folder) for outer in found):
            found.append(_examine(detector, Folder(root, home, files)))
    return found


def _examine(detector: _Detector, folder: Folder) -> Ecosystem:
    ecosystem = packages.split(detector(folder), folder)
    return ecosystem._replace(folder=folder.prefix, unknown=[*folder.faults, *ecosystem.unknown])


def _anchored(line: str, folder: str) -> str:
    return f"/{folder}{line[1:]}" if line.startswith("/") else line


def _unknowns(found: list[Ecosystem]) -> Iterator[str]:
    for ecosystem in found:
        yield from ecosystem.unknown
        if not ecosystem.has_tests:
            yield f"No tests were found for {ecosystem.name} in {ecosystem.folder or 'the top folder'}."
        for check in ecosystem.checks if ecosystem.has_tests else ():
            if not check.report and not check.only_builds:
                yield f"`{check.run}` writes no report that is known here, so claims cannot name its tests."
    if not any(ecosystem.checks for ecosystem in found):
        yield "No test command was found: put yours under `checks.unit.run` in changeloop.yaml."
