"""The work in a checkout that is the user's own, and no sandbox."""

from pathlib import Path

from changeloop.contract import patterns
from changeloop.contract.schema import Config
from changeloop.git import refs
from changeloop.git.process import Git
from changeloop.sandbox import checkout, copies, snapshot, withheld
from changeloop.sandbox.snapshot import Snapshot
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import records
from changeloop.store.project import Project


def as_sandbox(path: Path) -> Sandbox:
    """Under a name that no change can have."""
    return Sandbox(f"_checkout-{records.digest(str(path))[:12]}", path, "HEAD")


def snapshot_of(project: Project, path: Path, policy: Config, base_tree: str) -> Snapshot:
    """As of a sandbox: without the files that cl copies, unless the base tracks them."""
    sandbox = as_sandbox(path)
    private = set(copies.digests(project, policy))
    if policy.setup.copied:  # the work may include an edit to .gitignore
        unignored = sandbox.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        private.update(patterns.select(policy.setup.copied, unignored))
    private.difference_update(patterns.files_of(project, base_tree))
    if private != withheld.paths(project, sandbox.change):
        withheld.save(project, sandbox.change, private)
    return snapshot.take(project, sandbox)


def with_branch(project: Project, branch: str) -> Path | None:
    return next((each.path for each in checkout.listed(project) if each.branch == refs.branch_ref(branch)), None)


def uncommitted(path: Path) -> list[str]:
    reading = Git(path).using(GIT_OPTIONAL_LOCKS="0")
    rows = reading.fields(
        "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules"
    )
    return [row[3:] for row in rows if not (path / row[3:] / ".git").exists()]
