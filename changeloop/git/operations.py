"""What the user is in the middle of, as told by the files in a worktree's git folder."""

import os
from pathlib import Path

_ON_NAMED_BRANCH = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
_ON_HEAD = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-apply/applying": "am",
}


def on_head(folder: Path) -> str | None:
    return next((operation for name, operation in _ON_HEAD.items() if (folder / name).exists()), None)


def on_branch(folder: Path, ref: str) -> str | None:
    """A rebase or bisect of the branch, during which it looks not checked out."""
    names = {os.fsencode(ref), os.fsencode(ref.removeprefix("refs/heads/"))}
    for name, operation in _ON_NAMED_BRANCH.items():
        if (folder / name).is_file() and names.intersection((folder / name).read_bytes().splitlines()):
            return operation
    return None
