"""Standard streams that survive a full disk or a closed pipe, so that no command is cut short by its own output."""

import io
import os
import select
import sys
from typing import Any, TextIO


class _Sink(io.RawIOBase):
    """Keeps the first failure, and drops whatever follows it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.failure: OSError | None = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def isatty(self) -> bool:
        return os.isatty(self._descriptor)

    def write(self, data: Any) -> int:
        while not self.failure:
            try:
                return os.write(self._descriptor, data)
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except OSError as error:
                self.failure = error
        return memoryview(data).nbytes


class Output:
    """Takes the place of the process's own stdout and stderr. A stream that a caller has redirected is left alone."""

    def __init__(self) -> None:
        self._sinks: list[_Sink] = []
        if sys.stdout is sys.__stdout__:
            sys.stdout = self._guarded(sys.stdout)
        if sys.stderr is sys.__stderr__:
            sys.stderr = self._guarded(sys.stderr)

    def finish(self) -> bool:
        """Says whether everything was written."""
        sys.stdout.flush()
        sys.stderr.flush()
        failures = [sink.failure for sink in self._sinks if sink.failure]
        # A reader that has seen enough, such as `head`, needs no message.
        if failures and not isinstance(failures[0], BrokenPipeError):
            message = f"cl could not write its output: {failures[0].strerror}. The command itself ran to its end."
            print(f"error: {message}", file=sys.stderr, flush=True)
        return not failures

    def _guarded(self, stream: TextIO | None) -> TextIO:
        if stream:
            sink, encoding = _Sink(stream.fileno()), stream.encoding
        else:  # it was closed before cl started
            sink, encoding = _Sink(-1), "utf-8"
        self._sinks.append(sink)
        return io.TextIOWrapper(io.BufferedWriter(sink), encoding, "backslashreplace", line_buffering=True)
