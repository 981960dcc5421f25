"""What is kept of the agents that `cl run` has started on a change, and whether one is at work now."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.change.answers import Attempt, Running
from changeloop.errors import Refusal
from changeloop.store import records
from changeloop.store.codec import Mismatch, from_json, to_json
from changeloop.store.project import Project
from changeloop.store.records import Damaged

CLAIMED = "claimed"  # the code of the refusal


class Runner(NamedTuple):
    """The process that has claimed a change, or that did so last."""

    pid: int
    born: float  # tells it from a later process with its id
    token: str  # in the environment of all that its agents start
    progress: Running
    session: int | None = None  # of its agent


@contextmanager
def claim(project: Project, change_id: str) -> Iterator[None]:
    """Others test only the second lock, so that a look at a change never makes a claim on it fail."""
    with project.locks.if_free(f"claims/{change_id}") as is_ours:
        if not is_ours:
            message, command = f"Another `cl run` is at work on {change_id}.", f"cl status {change_id}"
            raise Refusal(CLAIMED, message, "`{command}` shows how far it is.", command=command)
        with project.locks.hold(f"running/{change_id}"):
            yield


def is_running(project: Project, change_id: str) -> bool:
    return project.locks.is_held(f"running/{change_id}")


def running(project: Project, change_id: str) -> Running | None:
    if not is_running(project, change_id):
        return None
    if runner := last_runner(project, change_id):
        return runner.progress
    return Running(change_id)


def all_running(project: Project) -> list[Running]:
    """This asks nothing of git, so it may be called often."""
    names = sorted(path.name for path in root(project).glob("*"))
    return [progress for name in names if (progress := running(project, name))]


def last_runner(project: Project, change_id: str) -> Runner | None:
    with suppress(Damaged, Mismatch):
        return from_json(Runner, records.read(root(project) / change_id / "runner"))
    return None


def save_runner(project: Project, runner: Runner) -> None:
    records.write(root(project) / runner.progress.change / "runner", to_json(runner))


def attempts_of(project: Project, change_id: str) -> list[Attempt]:
    """Oldest first. One whose record is damaged still counts."""
    folder = root(project) / change_id
    if not folder.is_dir():
        return []
    names = (name.removesuffix(".json") for name in os.listdir(folder))
    found = []
    for number in sorted(int(name) for name in names if name.isdecimal()):
        try:
            attempt = from_json(Attempt, records.read(folder / f"{number}.json"))
        except (Damaged, Mismatch):
            attempt = Attempt(number, "unknown", "", ending="lost")
        if (log := log_of(project, change_id, number)).exists():
            attempt = attempt._replace(log=str(log))
        found.append(attempt)
    return found


def save_attempt(project: Project, change_id: str, attempt: Attempt) -> None:
    records.write(root(project) / change_id / f"{attempt.number}.json", to_json(attempt._replace(log=None)))


def as_they_stand(project: Project, change_id: str) -> list[Attempt]:
    """An attempt that has no ending and no runner was lost with that runner."""
    attempts = attempts_of(project, change_id)
    if not attempts or attempts[-1].ending or is_running(project, change_id):
        return attempts
    return [*attempts[:-1], attempts[-1]._replace(ending="lost")]


def log_of(project: Project, change_id: str, number: int) -> Path:
    return root(project) / change_id / f"{number}.log"


def root(project: Project) -> Path:
    return project.state / "runs"
