"""Taking over an `openspec/changes/ID` that the user has begun in their own checkout."""

import hashlib
import os
from pathlib import Path

from changeloop.change.record import Change
from changeloop.contract import kinds
from changeloop.errors import Invalid
from changeloop.git import index, trees
from changeloop.git.process import Git
from changeloop.sandbox import copies
from changeloop.sandbox.worktree import Sandbox
from changeloop.store import files
from changeloop.store.project import Project


def bring_in(project: Project, change_id: str, sandbox: Sandbox, tree: str) -> dict[str, str]:
    """Copy the user's folder into the sandbox unless the sandbox has it. Gives the digests of an uncommitted one."""
    folder = kinds.contract_folder(change_id)
    refuse_linked_folder(sandbox.path)
    source = project.here if project.here and (project.here / folder).is_dir() else copies.source_of(project)
    theirs = files.contents_of(source / folder)
    if not theirs:
        _move_from_subfolder(change_id, project.here or source, sandbox)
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


def refuse_linked_folder(root: Path) -> None:
    """Only the specs may be links. Git tracks no file behind a link, so a contract there would never land."""
    for folder in (*trees.parents_of(kinds.ARCHIVE), kinds.ARCHIVE):
        if (root / folder).is_symlink():
            message = f"{folder} is a link to {os.readlink(root / folder)}, and contracts need a real folder there."
            fix = f"Remove the link and commit that. `cl init --commit` then links only {kinds.SPECS}."
            raise Invalid("openspec-taken", message, fix)


def _move_from_subfolder(change_id: str, checkout: Path, sandbox: Sandbox) -> None:
    """A change that was begun beside the linked specs of a subfolder. The user's own files stay."""
    specs = Path(os.path.realpath(checkout / kinds.SPECS))
    if not specs.is_relative_to(checkout) or not specs.match(f"*/{kinds.SPECS}") or specs == checkout / kinds.SPECS:
        return
    begun = specs.parent.relative_to(checkout) / "changes" / change_id
    theirs = files.contents_of(checkout / begun)
    for name, content in theirs.items():
        files.write_atomically(sandbox.path / kinds.contract_folder(change_id) / name, content)
    if theirs and (sandbox.path / begun).resolve() == sandbox.path / begun:
        files.delete(sandbox.path / begun)


def untouched_copy(change: Change, checkout: Path) -> list[str]:
    """The files of the user's own copy, if all of it is still as it was adopted."""
    return list(change.adopted) if change.adopted == _digests(checkout, kinds.contract_folder(change.id)) else []


def _digests(checkout: Path, folder: str) -> dict[str, str]:
    contents = files.contents_of(checkout / folder)
    return {f"{folder}/{name}": hashlib.sha256(content).hexdigest() for name, content in contents.items()}
