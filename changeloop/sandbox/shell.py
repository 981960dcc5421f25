"""Running one of the project's own commands, in a process group that never outlives cl."""

import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from changeloop.git.discovery import common_folder, git_folder
from changeloop.sandbox.output import Output
from changeloop.store import files

DRIVEN = "CL_DRIVEN"  # the variable that has the token of the `cl run` that started an agent
OWNER = "CL_STARTED_BY"  # the variable that has the git folder of the project for which a command runs

_GRACE_SECONDS = 2
# The command itself names its group to the watcher before it starts, so there is no moment at which it runs unwatched.
# The watcher's pipe comes as its standard input, which it then points at the real one.
_ENLIST = 'echo "group $$" >&0 && exec "$@" <"$0"'
_WATCH = 'while read -r word id; do [ "$word" = group ] && group=$id; done; kill -s KILL -- "-${group:?}"'
_CLEAN_UP = 'read -r _; [ ! -e "$0" ] || rm -rf -- "$0" || { sleep 1; chmod -R u+rwx "$0"; rm -rf -- "$0"; }'
_OWN_VARIABLE = r"\$\{?(CL_RUN_ID|CL_[A-Z]+)\}?"

_running: set[int] = set()
_stopping = threading.Event()


class Ending(NamedTuple):
    code: int | None
    mishap: str = ""  # why it could not run to its own end
    timed_out: bool = False


class Wiring(NamedTuple):
    stdin: Path | None = None  # default: closed
    stdout: Output | None = None  # default: the log
    wrapper: Sequence[str] = ()  # a program that starts the shell


_PLAIN = Wiring()


def run(
    command: str | list[str], folder: Path, env: Mapping[str, str], log: Output, timeout: float, wiring: Wiring = _PLAIN
) -> Ending:
    with started(command, folder, env, log, wiring) as process:
        # Waiting with a time-out would poll, and add its delay to every short check.
        late = threading.Event()
        alarm = threading.Timer(timeout, _end_late, (process, late))
        alarm.start()
        try:
            code = process.wait()
        finally:
            alarm.cancel()
    refuse_if_stopping()
    if late.is_set():
        return Ending(None, f"it ran past its time-out of {timeout:g} s", timed_out=True)
    if code in (126, 127):
        return Ending(code, "a command was not found" if code == 127 else "a command could not be executed")
    if code < 0 or code - 128 in signal.valid_signals() - set(range(32, 128)):
        return Ending(code, f"it was ended by signal {-code if code < 0 else code - 128}")
    return Ending(code)


@contextmanager
def started(
    command: str | list[str], folder: Path, env: Mapping[str, str], log: Output, wiring: Wiring = _PLAIN
) -> "Iterator[subprocess.Popen[bytes]]":
    refuse_if_stopping()
    with survivor(_WATCH) as watcher, ExitStack() as pipes:
        errors = pipes.enter_context(log.listening())
        process = subprocess.Popen(
            ["/bin/sh", "-c", _ENLIST, wiring.stdin or os.devnull, *wiring.wrapper, *argv_of(command, env)],
            cwd=folder,
            env=marked(env, folder),
            stdin=watcher.stdin,
            stdout=pipes.enter_context(wiring.stdout.listening()) if wiring.stdout else errors,
            stderr=errors,
            start_new_session=True,
        )
        _running.add(process.pid)
        try:
            refuse_if_stopping()
            yield process
            _end(process)
        finally:
            _signal(process.pid, signal.SIGKILL)
            process.wait()
            _running.discard(process.pid)


def marked(env: Mapping[str, str], folder: Path) -> dict[str, str]:
    """What runs in a sandbox or a scratch may be an agent's code. `notify` runs in the main checkout, and is not."""
    own = git_folder(folder)
    if own and (common := common_folder(own)) != own.resolve():
        return {**env, OWNER: str(common)}
    return dict(env)


def argv_of(command: str | list[str], env: Mapping[str, str]) -> list[str]:
    """No shell expands a list of words, but it too must learn where the report goes."""
    if isinstance(command, str):
        return ["/bin/sh", "-c", command]
    words = (re.sub(_OWN_VARIABLE, lambda use: env.get(use[1], use[0]), word) for word in command)
    return ["/bin/sh", "-c", 'exec "$@"', "sh", *words]


@contextmanager
def private_folder() -> Iterator[Path]:
    """For what a command writes itself, such as its report. It is deleted even if cl is killed."""
    folder = Path(tempfile.mkdtemp(prefix="cl-run-"))
    with survivor(_CLEAN_UP, str(folder)):
        try:
            yield folder
        finally:
            files.delete(folder)


@contextmanager
def stopping_all() -> Iterator[None]:
    """End every running command, and start none while the caller waits for its threads."""
    _stopping.set()
    _signal_all(signal.SIGTERM)
    reaper = threading.Timer(_GRACE_SECONDS, _signal_all, [signal.SIGKILL])
    reaper.start()
    try:
        yield
    finally:
        reaper.cancel()
        _stopping.clear()


def refuse_if_stopping() -> None:
    if _stopping.is_set():
        raise KeyboardInterrupt


def survivor(script: str, *arguments: str) -> "subprocess.Popen[bytes]":
    """A shell that clears up once its standard input closes, which happens even if cl is killed.

    It lacks the variable by which `cl run` finds an agent's processes, or it would die with an agent's `cl prove`.
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith("CL_")}
    argv, quiet = ["/bin/sh", "-c", script, *arguments], subprocess.DEVNULL
    return subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", env=env, start_new_session=True
    )


def _end_late(process: "subprocess.Popen[bytes]", late: threading.Event) -> None:
    late.set()
    _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    _signal(process.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        process.wait(_GRACE_SECONDS)
    _signal(process.pid, signal.SIGKILL)


def _signal_all(number: int) -> None:
    for group in list(_running):
        _signal(group, number)


def _signal(group: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)
