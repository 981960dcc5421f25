"""What a running agent prints: its log, and the usage that it reports there."""

import json
import threading
from contextlib import suppress

from changeloop.report import usage_formats
from changeloop.report.usage_formats import Reading
from changeloop.sandbox.output import Output
from changeloop.store.records import Json

_LONGEST_LINE = 8 << 20
_LONGEST_DOCUMENT = 100_000  # in lines
_OPENING_ROWS = 20  # a host names its session in one of the first
_TELLING_KEYS = ("text", "command", "file_path", "result", "content", "message", "item", "input", "parameters")


class Transcript:
    """The log gets whole lines only, so that no secret in it is cut in two by the other stream or by a look at it."""

    def __init__(self) -> None:
        self.stdout, self.stderr = _Lines(self), _Lines(self)
        self.size = 0
        self.last_line = ""
        self._lock = threading.Lock()
        self._log = Output()
        self._rows: list[Json] = []
        self._document: list[str] = []  # of indented JSON, so far

    def text(self) -> str:
        with self._lock:
            return self._log.text()

    @property
    def rows(self) -> int:
        return len(self._rows)

    def readings(self) -> list[Reading]:
        return list(usage_formats.readings(self._rows[:]))

    def close(self) -> None:
        for stream in (self.stdout, self.stderr):
            if stream.unfinished:
                stream.flush()

    def add(self, stream: "_Lines", content: bytes) -> None:
        with self._lock:
            self._log.write(content)
            self.size = self._log.size
            for line in content.decode(errors="replace").split("\n"):
                rows = self._rows_in(line) if stream is self.stdout else []
                for row in rows:
                    if len(self._rows) < _OPENING_ROWS or any(usage_formats.readings([*self._rows[:1], row])):
                        self._rows.append(row)
                self.last_line = (_gist(rows) if rows else line.strip()) or self.last_line

    def _rows_in(self, line: str) -> list[Json]:
        if line.rstrip() == "{":
            self._document = [line]
        elif self._document and line.startswith((" ", "\t")) and len(self._document) < _LONGEST_DOCUMENT:
            self._document.append(line)
        elif self._document and line:
            whole, self._document = "".join([*self._document, line]), []
            if line.startswith("}"):
                line = whole
        if line.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                parsed = json.loads(line)
                return [row for row in (parsed if isinstance(parsed, list) else [parsed]) if isinstance(row, dict)]
        return []


class _Lines(Output):
    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript = transcript
        self.unfinished = bytearray()

    def write(self, content: bytes) -> None:
        lines, newline, rest = content.rpartition(b"\n")
        if newline:
            self.unfinished += lines
            self.flush()
        self.unfinished += rest
        if len(self.unfinished) > _LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        self._transcript.add(self, bytes(self.unfinished) + b"\n")
        self.unfinished.clear()


def _gist(value: object, depth: int = 8) -> str:
    """The words or the command in a host's event."""
    if isinstance(value, str):
        return value.strip()
    parts: list[object] = []
    if isinstance(value, dict) and depth:
        parts = [value[key] for key in _TELLING_KEYS if key in value]
    elif isinstance(value, list) and depth:
        parts = value
    return next(filter(None, (_gist(part, depth - 1) for part in parts)), "")
