"""Killing `cl` at a chosen point, from git's own filters and hooks, or from a git that wraps git."""

import os
import shutil

from support import write


def killed(project, when, words, *args, place=None):
    """Run `cl`, and kill its whole process group at one point. With `place`, only git calls in that folder count."""
    git, real = project.base / "bin/git", shutil.which("git")
    strike = f'case "$*" in *"{words}"*) kill -9 0;; esac'
    strike = f'if test "$(pwd -P)" = "{place}"; then {strike}; fi' if place else strike
    before, after = (strike if when == moment else ":" for moment in ("before", "after"))
    hook = 'test "$1" != prepared || ! grep -q refs/heads/main || kill -9 0' if when == "hook" else ":"
    call = f'{real} -c core.hooksPath={project.base}/hooks "$@"; code=$?'
    write(project.base, {
        "bin/git": f"#!/bin/sh\n{before}\n{call}\n{after}\nexit $code\n",
        "hooks/reference-transaction": f"#!/bin/sh\n{hook}\n",
    })  # fmt: skip
    for script in (git, project.base / "hooks/reference-transaction"):
        script.chmod(0o755)
    smudge = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "filter.trip.smudge", "GIT_CONFIG_VALUE_0": "kill -9 0"}
    env = {"PATH": f"{git.parent}:{os.environ['PATH']}", **(smudge if when == "filter" else {})}
    assert project.run(*args, env=env).code == -9
