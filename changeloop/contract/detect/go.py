"""Go modules. They need no setup: Go's caches are keyed by content."""

from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder

MANIFESTS = ("go.mod",)


def detect(folder: Folder) -> Ecosystem:
    return Ecosystem(
        "go",
        Check("go test -json ./...", "go", tools=["go version"]),
        has_tests=bool(folder.matching("*_test.go")),
        suggestions={"lint": "go vet ./..."},
    )
