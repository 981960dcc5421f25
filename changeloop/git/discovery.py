"""Finding the repository, and refusing a git that is too old."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git.process import Git

OLDEST_GIT = (2, 38)

_HARMLESS = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "GIT_SS", "GIT_TERMINAL_")


class Location(NamedTuple):
    common: Path  # the git folder that all worktrees share
    home: Path  # the main checkout; in a bare repository, the repository itself
    here: Path | None  # the worktree in which the command was given


def locate(start: Path) -> Location:
    git = Git(start)
    forget_inherited_repository(git)
    version = git.start("version")
    found = git.attempt("rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel")
    _refuse_old(version.succeed().text)
    if not found.out:
        raise Refusal(
            "no-repository",
            f"{start} is not in a git repository that can be used:\n{found.err.strip()}",
            "Go to your project, or start one with `git init`. If the project has moved, run `cl doctor --fix` in it.",
        )
    common, _, top = found.text.partition("\n")
    return Location(Path(common), _home(Path(common)), Path(top) if top else None)


def git_folder(worktree: Path) -> Path | None:
    """A worktree's own git folder, which holds its HEAD and index."""
    marker = worktree / ".git"
    if marker.is_dir():
        return marker
    if not marker.is_file():
        return None
    return (worktree / os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()


def _home(common: Path) -> Path:
    if common.name == ".git":
        return common.parent
    return (common / Git(common, {"GIT_DIR": str(common)}).setting("core.worktree")).resolve()


def forget_inherited_repository(git: Git) -> None:
    """A git hook exports GIT_DIR and the like, which would aim every child at the wrong worktree."""
    if any(name.startswith("GIT_") and not name.startswith(_HARMLESS) for name in os.environ):
        for name in set(git.run("rev-parse", "--local-env-vars").split()) - {"GIT_CONFIG_COUNT"}:
            os.environ.pop(name, None)


def _refuse_old(version: str) -> None:
    if tuple(int(number) for number in re.findall(r"\d+", version)[:2]) < OLDEST_GIT:
        raise Refusal("git-too-old", f"cl needs git 2.38 or later, and found {version}.", "Upgrade git.")
