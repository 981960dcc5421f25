"""Rust crates and workspaces."""

from changeloop.contract.detect.ecosystem import Check, Ecosystem
from changeloop.contract.detect.folder import Folder

MANIFESTS = ("Cargo.toml",)


def detect(folder: Folder) -> Ecosystem:
    lock = folder.has("Cargo.lock")
    locked = " --locked" if lock else ""
    workspace = " --workspace" if "workspace" in folder.toml("Cargo.toml") else ""
    # A target folder shared between worktrees would skip rebuilds.
    options = f"{workspace}{locked} --target-dir target"
    return Ecosystem(
        "cargo",
        Check(f"cargo test --no-fail-fast{options}", "cargo", tools=["cargo --version"]),
        setup=[f"cargo fetch{locked}"],
        inputs=["**/Cargo.toml" if workspace else "/Cargo.toml", *(f"/{name}" for name in lock)],
        keep=["/target/"],
        ignore=["/target/"] if lock else ["/target/", "/Cargo.lock"],
        suggestions={"lint": f"cargo clippy{options} -- -D warnings"},
    )
