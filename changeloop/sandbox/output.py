"""What a command prints. It stays in memory, so that no secret in it reaches the disk before it is redacted."""

import os
import select
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 3 << 20
_CHUNK = 1 << 20


class Output:
    def __init__(self, limit: int = 0) -> None:
        """Beside the two ends, it keeps the first `limit` bytes and one more, which shows that there were more."""
        self._limit = max(limit + 1, _HEAD_BYTES)
        self.clear()

    def clear(self) -> None:
        self.size = 0
        self._head = bytearray()
        self._tail = bytearray()

    def write(self, content: bytes) -> None:
        self.size += len(content)
        room = self._limit - len(self._head)
        self._head += content[:room]
        self._tail += content[room:]
        if len(self._tail) > 2 * _TAIL_BYTES:
            del self._tail[:-_TAIL_BYTES]

    def say(self, text: str) -> None:
        self.write(text.rstrip("\n").encode(errors="replace") + b"\n")

    @property
    def content(self) -> bytes:
        """As far as the limit."""
        return bytes(self._head)

    def text(self) -> str:
        """Without its middle, if it is too long to keep."""
        kept = self._head + self._tail
        left_out = self.size - _HEAD_BYTES - _TAIL_BYTES
        if left_out <= 0:
            return kept.decode(errors="replace")
        head, tail = kept[:_HEAD_BYTES], kept[-_TAIL_BYTES:]
        # The lines that the cuts go through are dropped: half a secret would not be recognised.
        head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
        return (head + f"\n[cl left out {left_out:,} bytes here]\n".encode() + tail).decode(errors="replace")

    @contextmanager
    def as_file(self) -> Iterator[Path]:
        """A path for a report's reader. The file has no name, and goes when this process does."""
        with open(_nameless_file(), "w+b") as file:
            file.write(self._head)
            file.seek(0)
            yield Path(f"/dev/fd/{file.fileno()}")

    @contextmanager
    def listening(self) -> Iterator[int]:
        """The writing end of a pipe. A process that still holds it afterwards is not waited for."""
        reading, writing = os.pipe()
        stopped, stop = os.pipe()
        reader = threading.Thread(target=self._read, args=(reading, stopped), daemon=True)
        reader.start()
        try:
            yield writing
        finally:
            os.close(stop)
            reader.join()
            for descriptor in (reading, writing, stopped):
                os.close(descriptor)

    def _read(self, pipe: int, stopped: int) -> None:
        waiting = select.poll()
        waiting.register(pipe, select.POLLIN)
        waiting.register(stopped, select.POLLIN)
        while stopped not in dict(waiting.poll()):
            self.write(os.read(pipe, _CHUNK))
        if pipe in dict(waiting.poll(0)):  # no pipe holds more than one chunk
            self.write(os.read(pipe, _CHUNK))


def _nameless_file() -> int:
    if sys.platform == "linux":
        return os.memfd_create("output")
    descriptor, name = tempfile.mkstemp()
    os.unlink(name)
    return descriptor
