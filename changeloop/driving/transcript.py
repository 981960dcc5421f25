"""What a running agent prints: its log, and the usage that it reports there."""

import json
import re
import threading
from contextlib import suppress

from changeloop.driving.session_file import SessionFile
from changeloop.report import formatting, usage_formats
from changeloop.report.usage_formats import Reading
from changeloop.sandbox.output import Output
from changeloop.store.records import Json
from changeloop.store.redaction import Redactor

_LONGEST_LINE = 8 << 20
_LONGEST_DOCUMENT = 100_000  # in lines
_JSON_STRING = r'(?<!\\)"(?:[^"\\\n]|\\.)*+"'
_TELLING_KEYS = ("text", "command", "file_path", "result", "content", "message", "item", "input", "parameters")


class Transcript:
    """The log gets whole lines only, so that no secret in it is cut in two by the other stream or by a look at it."""

    def __init__(self) -> None:
        self.stdout, self.stderr = _Lines(self), _Lines(self)
        self.size = 0
        self.reports = 0  # how often the usage has grown
        self.last_line = ""
        self._lock = threading.Lock()
        self._log = Output()
        self._session: Json = {}  # the last row that named one
        self._rows: dict[object, Json] = {}  # of rows that report on the same calls, only the latest
        self._sizes: dict[object, tuple[int, float]] = {}
        self._document: list[str] = []  # of indented JSON, so far

    def text(self) -> str:
        with self._lock:
            return self._log.text()

    def readings(self) -> list[Reading]:
        with self._lock:
            rows = list(self._rows.values())
        return list(usage_formats.readings(rows))

    def follow(self, saved: SessionFile) -> None:
        for row in saved.new_rows(usage_formats.session_named(self._session)):
            with self._lock:
                self._note_usage(row)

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
                    self._note_usage(row)
                self.last_line = (_gist(rows) if rows else line.strip()) or self.last_line

    def _note_usage(self, row: Json) -> None:
        if session := usage_formats.session_named(row):
            self._session = row
            self._rows.setdefault(session, row)
        found = list(usage_formats.readings([self._session, row]))
        calls = tuple(dict.fromkeys(reading.id for reading in found))
        size = sum(reading.tokens for reading in found), sum(reading.cost or 0 for reading in found)
        if found and size > self._sizes.get(calls, (-1, 0)):
            self._rows[calls], self._sizes[calls] = row, size
            self.reports += 1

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


def cleaned(text: str, redact: Redactor) -> str:
    """As it may be stored. A colour code would hide a secret from the redactor, and so would an escape in JSON."""

    def within(string: re.Match[str]) -> str:
        if "\\" in string[0]:
            with suppress(ValueError):
                written = json.loads(string[0])
                if (kept := without_secrets(written)) != written:
                    return json.dumps(kept, ensure_ascii=False)
        return string[0]

    def without_secrets(part: str) -> str:
        return redact(re.sub(_JSON_STRING, within, formatting.without_colours(part)))

    return formatting.visible(without_secrets(text))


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
