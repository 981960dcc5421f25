"""Go modules. They need no setup: Go's caches are keyed by content."""

from changeloop.contract.detect.ecosystem import Check, Ecosystem, within
from changeloop.contract.detect.folder import Folder

MANIFESTS = ("go.mod", "go.work")

_CHECK = Check("go test -json ./...", "go", tools=["go version"])


def detect(folder: Folder) -> Ecosystem:
    if not folder.has("go.mod"):
        return Ecosystem("go", None, has_tests=False)
    return Ecosystem("go", _CHECK, has_tests=bool(folder.matching("*_test.go")), suggestions={"lint": "go vet ./..."})


def check_of_package(top: Folder, member: Folder, _name: str) -> Check:
    """With a report, a module that has no tests yet could never pass."""
    check = (
        _CHECK if member.matching("*_test.go") else _CHECK._replace(run="go test ./...", report="", only_builds=True)
    )
    return within(member.prefix.removeprefix(top.prefix), check)
