"""Confining a command with bubblewrap: no network, and writes only where it is told."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# /run and /tmp contain sockets of daemons that would act for the command, and read-only does not stop a connection.
_PRIVATE = [folder for folder in ("/tmp", "/run") if os.path.isdir(folder)]
_WALLS = (
    *("--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *(word for folder in _PRIVATE for word in ("--tmpfs", folder)),
    *("--setenv", "TMPDIR", "/tmp", "--setenv", "XDG_CACHE_HOME", "/tmp/cache"),
)


@cache
def obstacle() -> str:
    """Why nothing can be isolated here. Empty where it can."""
    if not shutil.which("bwrap"):
        return "bubblewrap (`bwrap`) is not installed"
    command = ["bwrap", *_WALLS, "/bin/sh", "-c", ":"]
    probe = subprocess.run(command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True)
    return f"bubblewrap cannot start: {probe.stderr.decode(errors='replace').strip()}" if probe.returncode else ""


def wrapper(worktree: Path, output: Path, readable: Iterable[Path]) -> list[str]:
    """The words that go before a command. `readable` stays in sight even where it lies under /tmp."""
    mounts = [
        *(("--ro-bind", path) for path in readable),
        ("--bind", worktree),
        ("--bind", output),
        ("--ro-bind", worktree / ".git"),  # cl's own git, which is not confined, follows this file
    ]
    binds = (word for how, path in mounts for word in (how, str(path), str(path)))
    return ["bwrap", *_WALLS, *binds, "--chdir", str(worktree), "--"]
