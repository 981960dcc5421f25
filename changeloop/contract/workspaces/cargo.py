"""Cargo workspaces."""

import json
import posixpath

from changeloop.contract.tree_files import Table, dig
from changeloop.contract.workspaces.workspace import Manifests, Package, Workspace, folders_named

FILES = ("Cargo.toml", "rust-toolchain*")
MARKS = {"Cargo.toml": r"(?m)^\s*\[?\s*workspace\s*[\].]"}
# Cargo finds targets by these names.
NAMED_FILES = (
    *("lib.rs", "main.rs", "build.rs"),
    *(f"**/{folder}/*.rs" for folder in ("src", "bin", "tests", "benches", "examples")),
)

_OPTIONAL_TARGETS = ("test", "bench", "example")


def read(manifests: Manifests) -> Workspace:
    answer = json.loads(manifests.ask("cargo", "metadata", "--no-deps", "--offline", "--format-version=1"))
    crates = {posixpath.dirname(manifests.relative(crate["manifest_path"])): crate for crate in answer["packages"]}
    names = {folder: crate["name"] for folder, crate in crates.items()}
    packages = {}
    for folder, crate in crates.items():
        needs = folders_named((dependency["name"] for dependency in crate["dependencies"]), names)
        packages[folder] = Package(crate["name"], needs, _targets(manifests, folder, crate))
    # A crate from a registry may depend on one that is patched.
    patches = dig(manifests.table(manifests.root, "Cargo.toml"), dict, "patch")
    shared = folders_named((name for source in patches for name in dig(patches, dict, source)), names)
    return Workspace(manifests.root, packages, shared, ["tests/*.rs"])


def _targets(manifests: Manifests, folder: str, crate: Table) -> list[str]:
    unlisted = set(_OPTIONAL_TARGETS).difference(manifests.table(folder, "Cargo.toml"))
    return [
        manifests.relative(target["src_path"]) for target in crate["targets"] if unlisted.isdisjoint(target["kind"])
    ]
