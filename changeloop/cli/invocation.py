"""One run of `cl`: where it was given, and how its answer or its failure is told."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from changeloop.cli import text
from changeloop.cli.progress import TerminalProgress
from changeloop.errors import Invalid, Problem, Refusal
from changeloop.store import records
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.store.records import Json

View = Callable[[Json], Iterable[str]]

_MOST_PROBLEMS = 30


class Invocation:
    def __init__(self, start: Path, *, as_json: bool) -> None:
        self._start = start
        self.as_json = as_json
        self.progress = TerminalProgress()
        self.is_about_a_change = False
        self.change_id: str | None = None
        self.resources = ExitStack()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")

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

    def respond(self, act: Callable[[], Json], view: View) -> int:
        failure = None
        try:
            with self.progress, self.resources:
                answer = act()
        except (Exception, KeyboardInterrupt) as error:
            failure = _as_refusal(error)
            answer = failure.answer
            if self.as_json and self.is_about_a_change and not answer.keys() & {"change", "changes"}:
                answer = self._about_the_change(failure)
        try:
            self._tell(answer, failure, view)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return failure.exit_code if failure else 0

    def _about_the_change(self, failure: Refusal) -> Json:
        """A refusal keeps the shape of the answer, with the change's state where that can be had."""
        from changeloop.change import register, status, steps

        known: Json = {"change": self.change_id, "state": None, "risk": None, "sandbox": None}
        known |= {"checks": [], "claims": [], "findings": []}
        with suppress(Refusal, OSError):
            if "project" in self.__dict__ and not isinstance(failure, _Bug | _Interrupted):
                known = status.status_of(self.project, register.load(self.project, self.change_id), tolerant=True)
        return known | {"next": steps.from_fix(failure.fix)} | failure.answer

    def about(self, change_id: str | None) -> None:
        self.is_about_a_change, self.change_id = True, change_id

    def _tell(self, answer: Json, failure: Refusal | None, view: View) -> None:
        notes = self._notes(answer)
        if self.as_json:
            error = {"error": _described(failure)} if failure else {}
            print(
                json.dumps({"ok": not failure, "version": records.FORMAT, **answer, "notes": notes, **error}),
                flush=True,
            )
            return
        shown = text.harmless(answer)
        if shown.keys() - {"next"}:
            text.emit(view(shown))
        text.emit(line for note in text.harmless(notes) for line in text.indented(note, ""))
        if failure and not (failure.code in ("not-proven", "invalid-contract") and answer):
            text.emit(_failure_lines(text.harmless(_described(failure))), sys.stderr)
        elif shown.get("next"):
            text.emit(_next_lines(shown["next"]))

    def _notes(self, answer: Json) -> list[str]:
        project: Project | None = self.__dict__.get("project")
        if not project:
            return []
        is_told = (answer.get("next") or {}).get("command") == "cl land --resume"
        if Journal.of_land(project).is_open and not is_told:
            project.tell(
                "A Land is under way or was cut short. If it is over, run `cl land --resume` or `cl land --abort`."
            )
        return list(dict.fromkeys(project.notes))


class _Interrupted(Refusal):
    exit_code = 130


class _Bug(Refusal):
    exit_code = 3


def problem_lines(problems: list[Json], margin: str = "  ") -> Iterator[str]:
    for problem in problems[:_MOST_PROBLEMS]:
        place = text.paint(text.one_line(Problem(**problem).place, 500), "bold")
        yield f"{margin}{place}: {text.one_line(problem['message'], 500)}"
        yield from [f"{margin}  {text.one_line(problem['fix'], 500)}"] if problem["fix"] else []
    if len(problems) > _MOST_PROBLEMS:
        yield f"{margin}and {len(problems) - _MOST_PROBLEMS} more, which --json lists"


def _as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, KeyboardInterrupt):
        return _Interrupted("interrupted", "Interrupted.", "Run it again when you are ready.")
    if isinstance(error, OSError):
        return Refusal("system", str(error), "Mend that, such as by freeing disk space, then run this again.")
    return _Bug("bug", f"This is a bug in cl: {error!r}", f"Please report it, with {_crash_log(error)}.")


def _crash_log(error: BaseException) -> str:
    import traceback

    path = records.user_folder() / "crash.log"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(traceback.format_exception(error)), errors="backslashreplace")
        return str(path)
    return "the command that you ran"


def _described(failure: Refusal) -> Json:
    problems = {"problems": [problem._asdict() for problem in failure.problems]} if failure.problems else {}
    return {"code": failure.code, "message": failure.message, "fix": failure.fix, **problems}


def _failure_lines(error: Json) -> Iterator[str]:
    problems = error.get("problems", [])
    label = text.paint("error:", "red")
    if problems and error["fix"] == problems[0]["fix"]:
        yield f"{label} {text.count(len(problems), 'problem')}"
        yield from problem_lines(problems)
    else:
        yield f"{label} {error['message']}"
        yield from problem_lines(problems)
        yield f"{text.paint('fix:', 'cyan')} {error['fix']}"


def _next_lines(step: Json) -> Iterator[str]:
    yield f"{text.paint('next', 'cyan')} ({step['owner']}): {text.one_line(step['why'], 500)}"
    options = step.get("options", [])
    rows = [[option["command"], text.paint(f"# {option['label']}", "dim")] for option in options]
    yield from text.table(rows, "  ") if len(options) > 1 else [f"  {step['command']}"]
