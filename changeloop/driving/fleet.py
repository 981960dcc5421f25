"""`cl run --all`: every change whose next step is an agent's, several at once.

Each change is driven by a `cl run` of its own, which claims it, and which ends with this process.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from typing import NamedTuple

from changeloop.change import notify, proving, registry, runs, stacks
from changeloop.change import status as states
from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.change.decisions import Decisions
from changeloop.change.record import Change
from changeloop.driving import driver
from changeloop.driving.agent import line_up
from changeloop.errors import Error, listing
from changeloop.report import formatting
from changeloop.sandbox import shell
from changeloop.sandbox.output import Output
from changeloop.store.codec import from_json
from changeloop.store.project import Project

DEFAULT_JOBS = 4

_TICK_SECONDS = 0.1
_LOOK_AGAIN_SECONDS = 5
_WIND_UP_SECONDS = 10
_MOST_KILLS = 2


class _Worker(NamedTuple):
    process: "subprocess.Popen[bytes]"
    answer: Output
    resources: ExitStack
    since: float


def drive_all(project: Project, request: driver.Request, jobs: int = DEFAULT_JOBS) -> ChangeList:
    """The changes that it took. It ends when none is left to take, and does not wait for another runner's."""
    driver.refuse_unless_allowed(project)
    fleet = _Fleet(project, request, jobs)
    try:
        fleet.run()
    finally:
        fleet.wind_up()
    for change in registry.open_changes(project):
        notify.announce(project, change.id)  # its runner may have been killed before it could
    for name, reason in fleet.passed_over.items():
        project.progress.tell(f"{name} was not taken: {reason}.")
    results = [_result(project, name, error) for name, error in sorted(fleet.ended.items())]
    for first in results:
        if first.error:
            message = f"Not proven: {listing((each.change for each in results if each.error), 10)}."
            fix = f"`cl status {first.change}` shows what a person can do."
            return ChangeList(results, first.next, Error("not-all-proven", message, fix))
    return ChangeList(results)


def _result(project: Project, name: str, error: Error | None) -> ChangeStatus:
    status = driver.outcome(project, name)
    return status._replace(error=status.error and (error or status.error))


class _Fleet:
    def __init__(self, project: Project, request: driver.Request, jobs: int) -> None:
        self._project, self._request, self._jobs = project, request, jobs
        self._workers: dict[str, _Worker] = {}
        self._kills: Counter[str] = Counter()
        self._settled: set[str] = set()  # those that need no agent, or have had their turn
        self._said: dict[str, int] = {}  # how many decisions each change had when it was last looked at
        self.ended: dict[str, Error | None] = {}
        self.passed_over: dict[str, str] = {}

    def run(self) -> None:
        self._take_what_is_due()
        next_look = time.monotonic() + _LOOK_AGAIN_SECONDS
        while self._workers:
            time.sleep(_TICK_SECONDS)
            self._show_progress()
            over = [name for name, worker in self._workers.items() if worker.process.poll() is not None]
            for name in over:
                self._collect(name)
            if over or time.monotonic() >= next_look:
                self._take_what_is_due()
                next_look = time.monotonic() + _LOOK_AGAIN_SECONDS

    def wind_up(self) -> None:
        """Have each worker end its agent and keep its record, as at an interrupt."""
        with ExitStack() as stack:
            for worker in self._workers.values():
                stack.enter_context(worker.resources)
                worker.process.terminate()
            deadline = time.monotonic() + _WIND_UP_SECONDS
            for worker in self._workers.values():
                with suppress(subprocess.TimeoutExpired):
                    worker.process.wait(max(0, deadline - time.monotonic()))

    def _take_what_is_due(self) -> None:
        project = self._project
        self.passed_over.clear()
        for change in registry.open_changes(project):
            name = change.id
            if len(self._workers) >= self._jobs:
                return
            self._note_decisions(change)
            if name in self._workers or name in self._settled:
                continue
            if runs.is_running(project, name):
                self.passed_over[name] = "another `cl run` is at work on it"
            elif not self._is_due(name):
                continue
            elif parent := next(filter(self._is_unfinished, stacks.ancestors(project, change)), None):
                self.passed_over[name] = f"it builds on {parent}, which is not proven"
            else:
                self._start(name)

    def _note_decisions(self, change: Change) -> None:
        """A change gets a new look once a person has answered it or sent it back."""
        said = sum(bool(entry.by) for entry in Decisions.of(change).entries)
        if change.id not in self._workers and self._said.get(change.id) != said:
            self._said[change.id] = said
            self._settled.discard(change.id)

    def _is_due(self, name: str) -> bool:
        project = self._project
        status = states.status_of(project, registry.load(project, name), tolerant=True)
        if not driver.is_due(project, status):
            self._settled.add(name)
            return False
        if status.snapshot and not self._workers and not self.ended:  # that no agent is named is said once, and early
            line_up(project, proving.workable(project, name).policy, self._request.agent, self._request.fallbacks)
        return True

    def _is_unfinished(self, name: str) -> bool:
        """A parent that lacks only a person's approval has all its work."""
        change = registry.find(self._project, name)
        if not change or change.phase != "open":
            return False
        if name in self._workers or runs.is_running(self._project, name):
            return True
        status = states.status_of(self._project, change, tolerant=True)
        return status.state not in driver.DONE and not status.lacks_only_approval

    def _start(self, name: str) -> None:
        project, request = self._project, self._request
        options = [f"--fallback={agent}" for agent in request.fallbacks]
        if request.agent is not None:
            options.append(f"--agent={request.agent}")
        command = [sys.executable, "-P", "-m", "changeloop", "run", name, "--json", "--unless-stopped", *options]
        resources, answer = ExitStack(), Output(1 << 26)
        starting = shell.started(command, project.home, os.environ, Output(), shell.Wiring(stdout=answer))
        self._workers[name] = _Worker(resources.enter_context(starting), answer, resources, time.monotonic())
        project.progress.started(name, "its next step is an agent's", 0)

    def _collect(self, name: str) -> None:
        worker = self._workers.pop(name)
        worker.resources.close()
        self._project.progress.finished(name, "", time.monotonic() - worker.since)
        try:
            answer = json.loads(worker.answer.content)
        except ValueError:
            self._kills[name] += 1
            if self._kills[name] >= _MOST_KILLS:
                message = f"The runner of {name} ended with code {worker.process.returncode} and no answer."
                self.ended[name] = Error("killed", message, f"Run `cl run {name}` by itself to see why.")
                self._settled.add(name)
            return
        for note in answer["notes"]:
            self._project.progress.tell(note)
        error = from_json(Error, answer["error"]) if "error" in answer else None
        if not error or error.code != runs.CLAIMED:
            self._project.progress.note(f"{name} is {answer.get('state') or 'not proven'}")
            self.ended[name] = error
            self._settled.add(name)

    def _show_progress(self) -> None:
        for name in self._workers:
            if progress := runs.running(self._project, name):
                self._project.progress.update(name, formatting.progress(progress))
        self._project.progress.waiting()
