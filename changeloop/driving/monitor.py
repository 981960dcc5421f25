"""A runner's account of what it is doing, for its own terminal and for every other process."""

import os
import time
from typing import Any

import psutil

from changeloop.change import runs
from changeloop.change.answers import Running
from changeloop.store.project import Project


class Monitor:
    def __init__(self, project: Project, change_id: str) -> None:
        self._project = project
        self.runner = runs.Runner(os.getpid(), psutil.Process().create_time(), os.urandom(12).hex(), Running(change_id))
        self.show()

    def show(self, **progress: Any) -> None:
        self.runner = self.runner._replace(progress=self.runner.progress._replace(**progress))
        runs.save_runner(self._project, self.runner)

    def note_session(self, session: int) -> None:
        self.runner = self.runner._replace(session=session)
        self.show()


def seconds_since(start: float) -> float:
    """Rounded up, so that an agent that was stopped at its limit has spent it."""
    return round(time.monotonic() - start + 0.001, 3)
