"""A workspace as its own tool describes it, in a temporary folder that holds only the manifests."""

import os
import re
import subprocess
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.contract.parts import NoGraph
from changeloop.contract.shell_syntax import path_in
from changeloop.contract.tree_files import Table, parse

_SECONDS = 60
# A manifest can choose the tool's version, so the tool gets no more than it needs to find and fetch that.
_VARIABLES = (
    r"(?i)PATH|(\w+_)?HOME|TMPDIR|\w+_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|npm_config_(registry|userconfig)"
    r"|COREPACK_(NPM_REGISTRY|ENABLE_\w+|INTEGRITY_KEYS)|RUSTUP_\w+|GO(ROOT|PATH|PROXY|TOOLCHAIN)|(ASDF|MISE)_DATA_DIR"
)


class Package(NamedTuple):
    name: str
    needs: Sequence[str] = ()  # the folders of the packages that its manifest names, for its tests too
    targets: Sequence[str] = ()  # files without which the tool cannot load the workspace
    built_on: Sequence[str] = ()  # those of `needs` that it needs for more than its development
    features: Sequence[str] = ()  # that the other packages turn on


class Workspace(NamedTuple):
    root: str
    packages: Mapping[str, Package]  # by folder, from the repository's root
    shared: Sequence[str] = ()  # packages that the root's settings give to every other
    tests: Sequence[str] = ()  # patterns of the files that only their own package reads
    imports_by_name: bool = False  # a package can import another that its manifest does not name


class Manifests(NamedTuple):
    texts: Mapping[str, str]
    root: str  # of the workspace
    copy: Path  # of the repository

    def table(self, folder: str, name: str) -> Table:
        return parse(name, self.texts.get(path_in(folder, name), ""))

    def ask(self, *command: str) -> str:
        env = {name: value for name, value in os.environ.items() if re.fullmatch(_VARIABLES, name)}
        env["npm_config_update_notifier"] = "false"
        asked = f"`{' '.join(command)}`"
        try:
            done = subprocess.run(
                command, cwd=self.copy / self.root, env=env, input=b"", capture_output=True, timeout=_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise NoGraph(f"{asked} could not be run") from error
        if done.returncode:
            raise NoGraph(f"{asked} failed")
        return os.fsdecode(done.stdout)

    def relative(self, path: str) -> str:
        return path_in("", os.path.relpath(path, self.copy))

    def folders_in(self, output: str) -> list[str]:
        return [self.relative(line) for line in output.splitlines() if Path(line).is_relative_to(self.copy)]


def folders_named(wanted: Iterable[str], names: Mapping[str, str]) -> list[str]:
    """`names` has each folder's package."""
    distinct = set(wanted) - {""}
    return sorted(folder for folder, name in names.items() if name in distinct)


def owner_of(path: str, folders: Container[str]) -> str | None:
    """The innermost of the folders that holds the path."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return path if path in folders else None
