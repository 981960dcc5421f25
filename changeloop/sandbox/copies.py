"""Ignored files of the main checkout, such as `.env`, that every worktree needs."""

import hashlib
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract import patterns
from changeloop.contract.config import receipts_folder, sandboxes_folder
from changeloop.git import index, trees
from changeloop.git.process import Git, nul_joined
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def digests(project: Project, config: "Config") -> dict[str, str]:
    """Each file to be copied, with a digest of its content."""
    wanted = (*config.setup.copied, *_worktreeinclude(project))
    own = (sandboxes_folder(project, config), receipts_folder(project, config))
    return _digests(project, wanted, own) if wanted and project.home != project.common else {}


def bring(project: Project, paths: list[str], worktree: Path) -> list[str]:
    """Copy those that the worktree ignores too. Any other would enter its snapshot, and land."""
    if not paths:
        return []
    import shutil

    ignored = os.fsdecode(Git(worktree).start("check-ignore", "-z", "--stdin").wait(nul_joined(paths)).out).split("\0")[
        :-1
    ]
    for path in ignored:
        (worktree / path).parent.mkdir(parents=True, exist_ok=True)
        (worktree / path).unlink(missing_ok=True)
        shutil.copy(project.home / path, worktree / path)
    return ignored


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _digests(project: Project, wanted: tuple[str, ...], own_folders: tuple[Path, ...]) -> dict[str, str]:
    roots = {root for pattern in wanted for root in _folders_on_the_way(pattern)}
    ignored = index.ignored(project.git)
    worth_a_walk = set(patterns.select(wanted, ignored)) | {f"{root}/" for root in roots}
    files = [path for path in ignored if not path.endswith("/")]
    for folder in ignored:
        if folder.endswith("/") and folder in worth_a_walk and project.home / folder not in own_folders:
            files += (str(path.relative_to(project.home)) for path in (project.home / folder).rglob("*"))
    chosen = patterns.select(wanted, sorted(files))
    return {path: digest_of(project.home / path) for path in chosen if (project.home / path).is_file()}


def _folders_on_the_way(pattern: str) -> list[str]:
    root = patterns.root_of(pattern)
    return [*trees.parents_of(root), root]


def _worktreeinclude(project: Project) -> list[str]:
    path = project.home / ".worktreeinclude"
    lines = path.read_text("utf-8-sig", "surrogateescape").splitlines() if path.is_file() else []
    meant = (line.rstrip() for line in lines if line.strip() and not line.startswith("#"))
    return [line for line in meant if patterns.is_valid(line.removeprefix("!"))]
