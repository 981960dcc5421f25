"""A check's `teardown`. It waits in a process of its own from before the run, so it happens even if cl is killed."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from changeloop.sandbox import shell
from changeloop.sandbox.output import Output

SECONDS = 60

# The output is gathered first, since writing it to a cl that has gone would end the command.
_ONCE_THE_PIPE_CLOSES = f"""
read -r _
(sleep {SECONDS}; kill -s KILL 0) >/dev/null 2>&1 &
said=$("$@" 2>&1 </dev/null) && exit
printf '%s\\n[the teardown exited with %s]\\n' "$said" "$?"
exit 1
"""


@contextmanager
def afterwards(argv: list[str], folder: Path, env: Mapping[str, str], complaints: Output) -> Iterator[None]:
    """Only a teardown that fails adds to `complaints`."""
    shell.refuse_if_stopping()
    with complaints.listening() as output:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _ONCE_THE_PIPE_CLOSES, "sh", *argv],
            cwd=folder,
            env=shell.marked(env, folder),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield
        finally:
            process.communicate()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode < 0:
        complaints.say(f"[the teardown was stopped; it may take {SECONDS} s]")
