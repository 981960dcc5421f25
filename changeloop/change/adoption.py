"""Taking over an `openspec/changes/ID` that the user has begun in their own checkout."""

import hashlib
from pathlib import Path

from changeloop.change.register import Change
from changeloop.contract import kinds
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files
from changeloop.store.project import Project


def bring_in(project: Project, change_id: str, sandbox: Sandbox, tree: str) -> dict[str, str]:
    """Copy the user's folder into the sandbox unless the sandbox has it. Gives the digests of an uncommitted one."""
    folder = kinds.contract_folder(change_id)
    source = project.here if project.here and (project.here / folder).is_dir() else project.home
    theirs = files.contents_of(source / folder)
    if not theirs:
        return {}
    committed = trees.listing(project.git, tree, [f"{folder}/"])
    uncommitted = index.is_dirty(Git(source), folder)
    if committed and not uncommitted:
        return {}
    for path in committed:
        files.delete(sandbox.path / path)
    for name, content in theirs.items():
        files.write_atomically(sandbox.path / folder / name, content)
    return _digests(source, folder) if uncommitted else {}


def untouched_copy(change: Change, checkout: Path) -> list[str]:
    """The files of the user's own copy, if all of it is still as it was adopted."""
    return list(change.adopted) if change.adopted == _digests(checkout, kinds.contract_folder(change.id)) else []


def _digests(checkout: Path, folder: str) -> dict[str, str]:
    contents = files.contents_of(checkout / folder)
    return {f"{folder}/{name}": hashlib.sha256(content).hexdigest() for name, content in contents.items()}
