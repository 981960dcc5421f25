"""Telling which processes belong to a driven agent, even those that have left its process group."""

import os
from contextlib import suppress

import psutil

from changeloop.change import runs
from changeloop.store.project import Project

MARK = "CL_DRIVEN"  # the variable that has the runner's token

_MOST_SWEEPS = 20
_CLOCK_SLACK_SECONDS = 2


def is_driven(project: Project) -> bool:
    """Whether a runner has started this process. Clearing the environment does not hide that."""
    if os.environ.get(MARK):
        return True
    for progress in runs.all_running(project):
        runner = runs.last_runner(project, progress.change)
        with suppress(psutil.Error):
            if runner and abs(psutil.Process(runner.pid).create_time() - runner.born) < _CLOCK_SLACK_SECONDS:
                ancestors = (parent.pid for parent in psutil.Process().parents())
                if os.getsid(0) == runner.session or runner.pid in ancestors:
                    return True
    return False


def end_all(token: str) -> None:
    """Kill all that was started under that token. Hosts give each of their commands a process group of its own."""
    for _ in range(_MOST_SWEEPS):
        marked = [process for process in psutil.process_iter() if _has_token(process, token)]
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.kill()


def _has_token(process: psutil.Process, token: str) -> bool:
    with suppress(psutil.Error, OSError):
        return bool(process.environ().get(MARK) == token)
    return False
