"""Go modules. They need no setup: Go's caches are keyed by content."""

import posixpath
import re

from changeloop.contract.detect.ecosystem import NOT_THE_PRODUCT, Check, Ecosystem, within
from changeloop.contract.detect.folder import Folder
from changeloop.contract.workspaces.workspace import Package

MANIFESTS = ("go.mod", "go.work")

_CHECK = Check("go test -json ./...", "go", tools=["go version"])
_NOT_BUILT = ("!testdata/", "!vendor/", "!_*", "!.*")
# Such as `tools` or `e2e`: a constraint that names no usual platform holds only if someone asks for it.
_BEHIND_A_TAG = r"(?m)^//go:build (?!.*(!|\b(linux|darwin|unix|amd64|arm64|cgo|go1)\b))"


def detect(folder: Folder) -> Ecosystem:
    if not folder.has("go.mod"):
        return Ecosystem("go", None, has_tests=False)
    suggestions = {"lint": "go vet ./..."}
    inner = _inner_checks(folder)
    if not inner:
        return Ecosystem("go", _CHECK, has_tests=bool(folder.matching("*_test.go")), suggestions=suggestions)
    if outer := _check(_module(folder, "")):
        inner = {"": outer, **inner}
    return Ecosystem("go", None, suggestions=suggestions, packages=inner)


def check_of_package(top: Folder, member: Folder, _package: Package) -> Check | None:
    check = _check(_module(member, ""))
    return check and within(member.prefix.removeprefix(top.prefix), check)


def _inner_checks(folder: Folder) -> dict[str, Check]:
    """`./...` stops at a folder that has a `go.mod` of its own."""
    if folder.has("go.work"):
        return {}
    manifests = folder.matching("/*/**/go.mod", *(f"!{pattern}" for pattern in NOT_THE_PRODUCT))
    checks = {path: _check(_module(folder, path)) for path in map(posixpath.dirname, manifests)}
    return {path: within(path, check) for path, check in checks.items() if check and check.report}


def _module(folder: Folder, path: str) -> Folder:
    return folder.inner(path, map(posixpath.dirname, folder.matching("go.mod")))


def _check(module: Folder) -> Check | None:
    """With a report, a module that has no tests yet could never pass. One without a package could not at all."""
    if _builds_any(module, "*_test.go"):
        return _CHECK
    if _builds_any(module, "*.go"):
        return _CHECK._replace(run="go test ./...", report="", only_builds=True)
    return None


def _builds_any(module: Folder, pattern: str) -> bool:
    return any(not re.search(_BEHIND_A_TAG, module.text(path)) for path in module.matching(pattern, *_NOT_BUILT))
