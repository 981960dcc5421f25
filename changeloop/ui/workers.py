"""Giving each request a process of its own.

The layers below are written for one short command: they remember what they have read, and stop their checks at a
Ctrl-C in the main thread. So the server never opens the project. It asks a warm process, which has not done so either,
for a fork. No fork has ever seen a token, and the only way to ask for one is a socket that has no name.
"""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from changeloop.store.codec import from_json
from changeloop.ui.messages import Outcome, Reply, Step, Task, as_line

_LONGEST_REPLY = 256 << 20
_LOST = Outcome("The process that did this has ended early.", "lost", "Reload the page, or start `cl ui` again.")


class Workers:
    def __init__(self, home: Path) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            # With -P, no file of the project can pass for a module.
            argv = [sys.executable, "-P", "-m", "changeloop.ui.worker"]
            self._process = subprocess.Popen(
                argv, cwd=home, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Whatever still runs is interrupted once the socket closes, which it also does if the server is killed."""
        self._control.close()
        self._process.wait()

    async def do(self, task: Task, on_step: Callable[[Step], None] = lambda _: None) -> Reply:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours, limit=_LONGEST_REPLY)
        try:
            with suppress(OSError), theirs:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
                writer.write(as_line(task))
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    reply = from_json(Reply, json.loads(line))
                    if not reply.step:
                        return reply
                    on_step(reply.step)
        finally:
            writer.close()
        return Reply(outcome=_LOST, status=500)
