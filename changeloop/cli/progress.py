"""Narration on stderr: at a terminal a live line for each running check, and elsewhere a line now and then."""

import sys
import threading
import time
from typing import NamedTuple, Self

from changeloop.cli import live_progress, text
from changeloop.report.formatting import duration
from changeloop.store.project import Progress

_LONG_SECONDS = 5
_FIRST_REMINDER_SECONDS = 30


class _Running(NamedTuple):
    since: float
    expected: float
    reminder: float  # the next one is due after so many seconds
    detail: str = ""


class TerminalProgress(Progress):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._running: dict[str, _Running] = {}
        self._live: live_progress.LiveLines | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
        self._live = None

    def note(self, text: str) -> None:
        with self._lock:
            self._say(text)

    def started(self, label: str, why: str, expected: float) -> None:
        about = f" (about {duration(expected)})" if expected >= _LONG_SECONDS else ""
        with self._lock:
            self._running[label] = _Running(time.monotonic(), expected, _FIRST_REMINDER_SECONDS)
            if not sys.stderr.isatty():
                self._say(f"running {label}{about}: {why}")
                return
            self._live = self._live or live_progress.LiveLines()
            self._live.add(label, text.one_line(text.harmless(f"{label}{about}: {why}")), expected if about else None)

    def update(self, label: str, detail: str) -> None:
        with self._lock:
            if label in self._running:
                self._running[label] = self._running[label]._replace(detail=detail)
            if self._live:
                self._live.reword(label, text.one_line(text.harmless(f"{label}: {detail}")))

    def waiting(self) -> None:
        """Without a terminal, the reminders come ever more rarely, so that they do not fill a log."""
        with self._lock:
            if self._live:
                self._live.advance()
                return
            for label, run in self._running.items():
                if (spent := time.monotonic() - run.since) >= run.reminder:
                    self._running[label] = run._replace(reminder=2 * run.reminder)
                    of = f" of about {duration(run.expected)}" if run.expected >= _LONG_SECONDS else ""
                    self._say(", ".join(filter(None, (f"still running {label}: {duration(spent)}{of}", run.detail))))

    def finished(self, label: str, status: str, seconds: float) -> None:
        with self._lock:
            self._running.pop(label, None)
            if self._live:
                self._live.remove(label)
                self._say(f"ran {label} in {seconds:.1f} s")
                if not self._live.running:
                    self.__exit__()

    def _say(self, words: str) -> None:
        if self._live:
            self._live.say(text.harmless(words))
        else:
            text.emit([text.paint(text.harmless(words), "dim")], sys.stderr)
