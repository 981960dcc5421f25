"""Finding the repository, and refusing a git that is too old."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.errors import Refusal
from changeloop.git.process import Git

OLDEST_GIT = (2, 38)

_HARMLESS = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_PAGER", "GIT_ASKPASS", "GIT_SS", "GIT_TERMINAL_")
_BARE = rb"(?im)^\s*bare\s*(=\s*(true|yes|on|1)\s*)?$"
_HOME_NOTE = "changeloop/checkout"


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
    here = Path(top) if top else None
    return Location(Path(common), _home(Path(common), here), here)


def is_bare(common: Path) -> bool:
    """Read from git's files, since every command asks."""
    settings = (common / "config", common / "config.worktree")
    return any(file.is_file() and re.search(_BARE, file.read_bytes()) for file in settings)


def is_usual(common: Path) -> bool:
    """Whether the git folder is the `.git` of the project's own folder."""
    return common.name == ".git" and not (common / _HOME_NOTE).exists()


def git_folder(worktree: Path) -> Path | None:
    """A worktree's own git folder, which holds its HEAD and index."""
    marker = worktree / ".git"
    if marker.is_dir():
        return marker
    if not marker.is_file():
        return None
    return (worktree / os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()


def common_folder(own: Path) -> Path:
    """From a worktree's own git folder to the one that all worktrees share."""
    pointer = own / "commondir"
    if not pointer.exists():
        return own.resolve()
    return (own / os.fsdecode(pointer.read_bytes()).rstrip("\r\n")).resolve()


def _home(common: Path, here: Path | None) -> Path:
    if here and common != here / ".git" and _is_main_checkout(here, common):
        _note_home(common, here)
        return here
    if is_usual(common):
        return common.parent
    with suppress(OSError):
        noted = Path(os.fsdecode((common / _HOME_NOTE).read_bytes()))
        if _is_main_checkout(noted, common):
            return noted
    if common.name == ".git":
        return common.parent
    if configured := Git(common, {"GIT_DIR": str(common)}).setting("core.worktree"):
        return (common / configured).resolve()
    if is_bare(common):
        return common
    message = f"The git folder {common} lies apart from its main checkout, and git does not record where that is."
    raise Refusal("no-checkout", message, "Run `cl status` once in the main checkout, then run this again.")


def _is_main_checkout(folder: Path, common: Path) -> bool:
    own = git_folder(folder)
    return own is not None and own.resolve() == common


def _note_home(common: Path, home: Path) -> None:
    """A separate git folder does not point back at its checkout, so a sandbox could not find it."""
    note = common / _HOME_NOTE
    with suppress(OSError):
        if not note.is_file() or note.read_bytes() != os.fsencode(home):
            note.parent.mkdir(exist_ok=True)
            aside = note.with_suffix(f".{os.getpid()}")
            aside.write_bytes(os.fsencode(home))
            aside.replace(note)


def forget_inherited_repository(git: Git) -> None:
    """A git hook exports GIT_DIR and the like, which would aim every child at the wrong worktree."""
    if any(name.startswith("GIT_") and not name.startswith(_HARMLESS) for name in os.environ):
        for name in set(git.run("rev-parse", "--local-env-vars").split()) - {"GIT_CONFIG_COUNT"}:
            os.environ.pop(name, None)


def _refuse_old(version: str) -> None:
    if tuple(int(number) for number in re.findall(r"\d+", version)[:2]) < OLDEST_GIT:
        raise Refusal("git-too-old", f"cl needs git 2.38 or later, and found {version}.", "Upgrade git.")
