"""The file in which a host saves its session. Codex and Gemini print their usage only after a turn that ends well."""

import glob
import json
import os
from collections.abc import Iterator
from contextlib import suppress

from changeloop.store.records import Json


class SessionFile:
    def __init__(self, host: str) -> None:
        self._host = host
        self._path: str | None = None
        self._read = 0

    def new_rows(self, session: str) -> Iterator[Json]:
        """A line that is still being written comes next time."""
        self._path = self._path or self._find(session)
        if not self._path:
            return
        with suppress(OSError), open(self._path, "rb") as file:
            file.seek(self._read)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._read += len(line)
                with suppress(ValueError, RecursionError):
                    if isinstance(row := json.loads(line), dict):
                        yield row

    def _find(self, session: str) -> str | None:
        home = os.path.expanduser("~")
        if session and self._host == "codex":
            folder = os.environ.get("CODEX_HOME") or f"{home}/.codex"
            pattern = f"sessions/*/*/*/rollout-*-{glob.escape(session)}.jsonl"
        elif session and self._host == "gemini":
            folder = os.environ.get("GEMINI_CLI_HOME") or home
            pattern = f".gemini/tmp/*/chats/session-*-{glob.escape(session[:8])}.jsonl"
        else:
            return None
        return max(glob.glob(f"{glob.escape(folder)}/{pattern}"), default=None)
