"""Cargo workspaces."""

import json
import posixpath
import re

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
        wanted = [dependency["name"] for dependency in crate["dependencies"]]
        if any("path" in each and manifests.relative(each["path"]) not in crates for each in crate["dependencies"]):
            wanted += _named_by_outsiders(manifests, crates)
        needs, targets = folders_named(wanted, names), _targets(manifests, folder, crate)
        packages[folder] = Package(crate["name"], needs, targets, features=_features(crate, crates))
    # A crate from a registry may depend on one that is patched.
    patches = dig(manifests.table(manifests.root, "Cargo.toml"), dict, "patch")
    shared = folders_named((name for source in patches for name in dig(patches, dict, source)), names)
    return Workspace(manifests.root, packages, shared, ["tests/*.rs"])


def _named_by_outsiders(manifests: Manifests, crates: dict[str, Table]) -> list[str]:
    """A crate that the workspace excludes may depend on its members in turn."""
    others = (
        text for path, text in manifests.texts.items() if posixpath.dirname(path) not in (*crates, manifests.root)
    )
    return re.findall(r"[\w-]+", "\n".join(others))


def _features(crate: Table, crates: dict[str, Table]) -> list[str]:
    """`cargo test --workspace` turns these on, and runs the tests behind them."""
    uses = (each for other in crates.values() for each in other["dependencies"] if each["name"] == crate["name"])
    certain = (each for each in uses if not each["optional"] and not each["target"] and each["kind"] != "build")
    return sorted({feature for each in certain for feature in each["features"] if feature in crate["features"]})


def _targets(manifests: Manifests, folder: str, crate: Table) -> list[str]:
    unlisted = set(_OPTIONAL_TARGETS).difference(manifests.table(folder, "Cargo.toml"))
    return [
        manifests.relative(target["src_path"]) for target in crate["targets"] if unlisted.isdisjoint(target["kind"])
    ]
