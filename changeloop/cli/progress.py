"""Narration on stderr: at a terminal a live line for each running check, and elsewhere one line as each starts."""

import sys
import threading
from typing import TYPE_CHECKING, Self

from changeloop.cli import text
from changeloop.store.project import Progress

if TYPE_CHECKING:
    import rich.progress


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._live: rich.progress.Progress | None = None
        self._tasks: list[tuple[str, rich.progress.TaskID]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def note(self, text: str) -> None:
        with self._lock:
            self._say(text)

    def started(self, label: str, why: str) -> None:
        with self._lock:
            if not sys.stderr.isatty():
                self._say(f"running {label}: {why}")
                return
            self._live = self._live or _live_lines()
            self._tasks.append((label, self._live.add_task(text.one_line(text.harmless(f"{label}: {why}")))))

    def finished(self, label: str, status: str, seconds: float) -> None:
        with self._lock:
            if task := next((task for task in self._tasks if task[0] == label), None):
                self._tasks.remove(task)
                assert self._live
                self._live.remove_task(task[1])
                self._say(f"ran {label} in {seconds:.1f} s")
                if not self._tasks:
                    self.__exit__()

    def _say(self, words: str) -> None:
        if self._live:
            self._live.console.print(text.harmless(words), style="dim", markup=False, highlight=False, emoji=False)
        else:
            text.emit([text.paint(text.harmless(words), "dim")], sys.stderr)


def _live_lines() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    live = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    live.start()
    return live
