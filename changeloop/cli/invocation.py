"""One run of `cl`: where it was given, and how its answer or its failure is told."""

import json
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from changeloop.change import status, steps
from changeloop.change.answers import ChangeStatus, Step
from changeloop.cli import text, views
from changeloop.cli.progress import TerminalProgress
from changeloop.errors import Error, Invalid, Refusal
from changeloop.store import records
from changeloop.store.codec import to_json
from changeloop.store.crashes import Bug, Interrupted, as_refusal
from changeloop.store.journal import Journal
from changeloop.store.project import Project

View = Callable[[Any], Iterable[str]]


class _NoChange(NamedTuple):
    """A refusal keeps the keys of the answer, even where there is no change to describe."""

    change: str | None
    next: Step | None
    state: None = None
    risk: None = None
    sandbox: None = None
    checks: tuple[()] = ()
    claims: tuple[()] = ()
    findings: tuple[()] = ()


class Invocation:
    def __init__(self, start: Path, *, as_json: bool) -> None:
        self._start = start
        self.as_json = as_json
        self.progress = TerminalProgress()
        self.is_about_a_change = False
        self.change_id: str | None = None
        self.resources = ExitStack()

    def go_to(self, directory: str) -> None:
        self._start /= directory

    @cached_property
    def start(self) -> Path:
        with suppress(OSError):
            if self._start.resolve().is_dir():
                return self._start.resolve()
        raise Invalid(
            "no-folder", f"The folder {self._start} is not there.", "Go to one that is, or name one with `-C DIR`."
        )

    @cached_property
    def project(self) -> Project:
        return Project(self.start, self.progress)

    def respond(self, act: Callable[[], Any], view: View) -> int:
        """An answer that has an `error` is a failure, just as a refusal that is raised."""
        try:
            with self.progress, self.resources:
                answer = act()
            error: Error | None = getattr(answer, "error", None)
        except (Exception, KeyboardInterrupt) as raised:
            refusal = as_refusal(raised)
            answer, error = refusal.answer, refusal.error
            if self.as_json and self.is_about_a_change and answer is None:
                answer = self._about_the_change(refusal)
        step: Step | None = getattr(answer, "next", None)
        notes = self._notes(step)
        if self.as_json:
            envelope = {"ok": not error, "version": records.FORMAT, **to_json(answer or {}), "notes": notes}
            print(json.dumps(envelope | to_json({"error": error} if error else {})), flush=True)
        else:
            _show(view, *text.harmless((answer, notes, step, error)))
        return error.exit_code if error else 0

    def about(self, change_id: str | None) -> None:
        self.is_about_a_change, self.change_id = True, change_id

    def _about_the_change(self, refusal: Refusal) -> ChangeStatus | _NoChange:
        with suppress(Refusal, OSError):
            if "project" in self.__dict__ and not isinstance(refusal, Bug | Interrupted):
                return status.refused(self.project, self.change_id, refusal)
        return _NoChange(self.change_id, steps.after(refusal))

    def _notes(self, step: Step | None) -> list[str]:
        project: Project | None = self.__dict__.get("project")
        if not project:
            return []
        if Journal.of_land(project).is_open and step != steps.FINISH_LANDING:
            project.progress.tell(
                "A Land is under way or was cut short. If it is over, run `cl land --resume` or `cl land --abort`."
            )
        return list(dict.fromkeys(project.progress.notes))


def _show(view: View, answer: object, notes: list[str], step: Step | None, error: Error | None) -> None:
    if answer:
        text.emit(view(answer))
    text.emit(line for note in notes for line in text.indented(note, ""))
    if error and not (answer and error.code in ("not-proven", "invalid-contract")):  # the view has shown those
        text.emit(views.error(error), sys.stderr)
    elif step:
        text.emit(views.next_step(step))
