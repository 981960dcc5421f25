"""The source files that Cargo builds test binaries from. With `--verbose`, its output names only the binaries."""

import posixpath
import re
import tomllib
from collections import defaultdict
from typing import Any, NamedTuple

from changeloop.proof.reports.sources import Sources

_FOLDERS = {"bin": "src/bin", "test": "tests", "bench": "benches", "example": "examples"}
_DISCOVERED = re.compile(rf"(?:{'|'.join(_FOLDERS.values())})/([^/]+?)(?:/main)?\.rs")


class Target(NamedTuple):
    package: str  # its folder, with a closing slash unless it is the repository's own
    file: str


def by_crate(sources: Sources) -> dict[str, list[Target]]:
    """Within a package, in the order that Cargo runs them: the library comes before a program of the same name."""
    targets = defaultdict(list)
    for manifest in sources.matches("Cargo.toml"):
        package = manifest.removesuffix("Cargo.toml")
        paths = [file.removeprefix(package) for file in sources.files if file.startswith(package)]
        discovered = [(match[1], path) for path in sorted(paths) if (match := _DISCOVERED.fullmatch(path))]
        for name, path in _declared(sources.text(manifest)) + discovered:
            file = posixpath.normpath(package + path)
            if file in sources.files:
                targets[name.replace("-", "_")].append(Target(package, file))
    return dict(targets)


def _declared(text: str) -> list[tuple[str, str]]:
    try:
        manifest: dict[str, Any] = tomllib.loads(text)
        name, library = manifest["package"]["name"], manifest.get("lib", {})
        others = [target for kind in _FOLDERS for target in manifest.get(kind, ()) if "path" in target]
        pairs = [(library.get("name", name), library.get("path", "src/lib.rs"))]
        pairs += ((target["name"], target["path"]) for target in others)
    except (ValueError, LookupError, TypeError, AttributeError):  # a workspace's own, or one that Cargo would refuse
        return []
    return [(str(crate), str(path)) for crate, path in (*pairs, (name, "src/main.rs"))]
