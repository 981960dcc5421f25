"""Telling which processes belong to a driven agent or to a check, even those that have left its process group."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from changeloop.change import runs
from changeloop.errors import Refusal
from changeloop.sandbox import shell
from changeloop.store.project import Project

MARK = shell.DRIVEN

_MOST_SWEEPS = 20
_CLOCK_SLACK_SECONDS = 2
_UNLESS_CALLED_OFF = 'read -r _ || exec "$0" "$@"'


def is_driven(project: Project) -> bool:
    """Whether a runner has started this process, or a check or a setup of this project, whose code an agent wrote.

    Clearing the environment does not hide that. In another project, such as a test's own, a check is anybody.
    """
    if os.environ.get(MARK) or str(project.common.resolve()) in _owners():
        return True
    for progress in runs.all_running(project):
        runner = runs.last_runner(project, progress.change)
        with suppress(psutil.Error):
            if runner and abs(psutil.Process(runner.pid).create_time() - runner.born) < _CLOCK_SLACK_SECONDS:
                ancestors = (parent.pid for parent in psutil.Process().parents())
                if os.getsid(0) == runner.session or runner.pid in ancestors:
                    return True
    return False


def refuse_if_driven(project: Project, command: str) -> None:
    if is_driven(project):
        message = "This is for a person to do, and `cl` has started this process, for an agent or for a check."
        fix = "A person runs `{command}` at their own terminal. To put a question to them, run `cl ask`."
        raise Refusal("needs-person", message, fix, command=command)


@contextmanager
def ending_all(token: str) -> Iterator[None]:
    """Afterwards `end_all`. If this process is killed first, another does it."""
    with shell.survivor(_UNLESS_CALLED_OFF, sys.executable, "-P", "-m", __name__, token) as deputy:
        try:
            yield
        finally:
            end_all(token)
            deputy.communicate(b"\n")


def end_all(token: str) -> None:
    """Kill all that was started under that token. Hosts give each of their commands a process group of its own."""
    for _ in range(_MOST_SWEEPS):
        marked = [process for process in psutil.process_iter() if _variable(process, MARK) == token]
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.kill()


def _owners() -> Iterator[str | None]:
    """A process whose parent has ended is still in that one's session."""
    yield os.environ.get(shell.OWNER)
    with suppress(psutil.Error):
        yield from (_variable(parent, shell.OWNER) for parent in psutil.Process().parents())
    with suppress(psutil.Error):
        yield _variable(psutil.Process(os.getsid(0)), shell.OWNER)


def _variable(process: psutil.Process, name: str) -> str | None:
    with suppress(psutil.Error, OSError):
        value: str | None = process.environ().get(name)
        return value
    return None


if __name__ == "__main__":
    end_all(sys.argv[1])
