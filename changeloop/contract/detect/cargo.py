"""Rust crates and workspaces."""

import re
import shlex

from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder
from changeloop.contract.workspaces.workspace import Package

MANIFESTS = ("Cargo.toml",)

_A_TEST = r"#\[(\w+::)*\w*test\b|//[/!] *```(rust)?\n"


def detect(folder: Folder) -> Ecosystem:
    lock = folder.has("Cargo.lock")
    locked = " --locked" if lock else ""
    workspace = " --workspace" if "workspace" in folder.table("Cargo.toml") else ""
    options = workspace + _options(folder)
    return Ecosystem(
        "cargo",
        _check(options),
        setup=[f"cargo fetch{locked}"],
        keep=["/target/"],
        ignore=["/target/"] if lock else ["/target/", "/Cargo.lock"],
        suggestions={"lint": f"cargo clippy{options} -- -D warnings"},
    )


def check_of_package(top: Folder, member: Folder, crate: Package) -> Check:
    """With a report, a crate that has no tests yet could never pass."""
    chosen = ["--package", crate.name]
    if crate.features:
        chosen += ["--features", ",".join(crate.features)]
    check = _check(f" {shlex.join(chosen)}{_options(top)}")
    has_tests = any(re.search(_A_TEST, member.text(path)) for path in member.matching("*.rs"))
    return check if has_tests else check._replace(report="", only_builds=True)


def _check(options: str) -> Check:
    return Check(f"cargo test --no-fail-fast{options}", "cargo", tools=["cargo --version"])


def _options(folder: Folder) -> str:
    """A target folder shared between worktrees would skip rebuilds."""
    return f"{' --locked' if folder.has('Cargo.lock') else ''} --target-dir target"
