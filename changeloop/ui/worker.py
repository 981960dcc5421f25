"""The warm process of `workers.py`, and its forks. Each fork does one task, as one command would, and ends."""

import gc
import json
import os
import signal
import socket
import threading
from contextlib import suppress
from pathlib import Path

from changeloop.report import formatting, syntax
from changeloop.store.codec import from_json
from changeloop.store.crashes import as_refusal
from changeloop.store.project import Progress, Project
from changeloop.ui import acting, rendering, views
from changeloop.ui.messages import Outcome, Reply, Step, Task, as_line


class _Channel(Progress):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._connection = connection
        self._lock = threading.Lock()

    def send(self, reply: Reply) -> None:
        with self._lock, suppress(OSError):  # nobody listening is no reason to stop halfway
            self._connection.sendall(as_line(reply))

    def note(self, text: str) -> None:
        self._step(text)

    def started(self, label: str, why: str, expected: float) -> None:
        if expected >= 1:
            why += f" (about {formatting.duration(expected)})"
        self._step(label, why, "running")

    def update(self, label: str, detail: str) -> None:
        self._step(label, detail, "running")

    def finished(self, label: str, status: str, seconds: float) -> None:
        self._step(label, formatting.duration(seconds), status)

    def _step(self, *words: str) -> None:
        self.send(Reply(Step(*map(formatting.visible, words))))


def main() -> None:
    control = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system reaps the forks
    rendering.compile_all()
    syntax.coloured("warm.py", [""])
    gc.freeze()
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as connection:
            if not os.fork():
                try:
                    control.close()
                    _work(connection)
                finally:
                    os._exit(0)
    os.killpg(0, signal.SIGINT)
    with suppress(ChildProcessError):
        os.wait()  # for all of them


def _work(connection: socket.socket) -> None:
    connection.set_inheritable(False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    channel = _Channel(connection)
    task = from_json(Task, json.loads(connection.makefile("rb").readline()))
    try:
        project = Project(Path.cwd(), channel)
        if task.act:
            reply = Reply(outcome=acting.act(project, task.viewer, task.act))
        else:
            reply = Reply(body=views.VIEWS[task.view](project, task.viewer, task.query))
    except (Exception, KeyboardInterrupt) as raised:
        reply = _failure(task, Outcome.of(as_refusal(raised).error))
    if outcome := reply.outcome:
        message, fix, *details = map(formatting.visible, (outcome.message, outcome.fix, *outcome.details))
        reply = reply._replace(outcome=Outcome(message, outcome.code, fix, details))
    channel.send(reply)


def _failure(task: Task, outcome: Outcome) -> Reply:
    status = {"bug": 500, "unknown-change": 404}.get(outcome.code, 409)
    if task.view in views.PAGES:
        return Reply(body=rendering.render("error.html", Path.cwd(), task.viewer, error=outcome), status=status)
    return Reply(outcome=outcome, status=status)


if __name__ == "__main__":
    main()
