"""Running one of the project's own commands, in a process group that never outlives cl."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

# These would aim a tool at an environment or a cache that belongs to another worktree.
_NOT_INHERITED = ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR", "PYTHONPYCACHEPREFIX", "PWD", "OLDPWD")
_GRACE_SECONDS = 2
# The command itself names its group to the watcher before it starts, so there is no moment at which it runs unwatched.
# The watcher's pipe comes as its standard error, which it then points at the log. A shell may warn there as it starts.
_ENLIST = 'echo "group $$" >&2 && exec "$@" 2>>"$0"'
_WATCH = 'while read -r word id; do [ "$word" = group ] && group=$id; done; kill -s KILL -- "-${group:?}"'

_running: set[int] = set()
_stopping = threading.Event()


class Ending(NamedTuple):
    code: int | None
    mishap: str = ""  # why it could not run to its own end


class Wiring(NamedTuple):
    stdin: Path | None = None  # default: closed
    stdout: Path | None = None  # default: the log
    wrapper: Sequence[str] = ()  # a program that starts the shell


_PLAIN = Wiring()


def environment(**extra: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED} | {"CI": "1"} | extra


def run(
    command: str | list[str], folder: Path, env: Mapping[str, str], log: Path, timeout: float, wiring: Wiring = _PLAIN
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
        return Ending(None, f"it ran past its time-out of {timeout:g} s")
    if code in (126, 127):
        return Ending(code, "a command was not found" if code == 127 else "a command could not be executed")
    if code < 0 or code - 128 in signal.valid_signals() - set(range(32, 128)):
        return Ending(code, f"it was ended by signal {-code if code < 0 else code - 128}")
    return Ending(code)


@contextmanager
def started(
    command: str | list[str], folder: Path, env: Mapping[str, str], log: Path, wiring: Wiring = _PLAIN
) -> "Iterator[subprocess.Popen[bytes]]":
    """Output goes to a file, since a grandchild could hold a pipe open for ever."""
    refuse_if_stopping()
    argv = (
        ["-c", command] if isinstance(command, str) else ["-c", 'exec "$@"', "sh", *_with_own_variables(command, env)]
    )
    with _watcher() as watcher:
        with ExitStack() as files:
            process = subprocess.Popen(
                ["/bin/sh", "-c", _ENLIST, log.absolute(), *wiring.wrapper, "/bin/sh", *argv],
                cwd=folder,
                env=env,
                stdin=files.enter_context(wiring.stdin.open("rb")) if wiring.stdin else subprocess.DEVNULL,
                stdout=files.enter_context(wiring.stdout.open("wb") if wiring.stdout else log.open("ab")),
                stderr=watcher.stdin,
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


def _watcher() -> "subprocess.Popen[bytes]":
    """A process that kills the command's group once its pipe closes, which happens even if cl is killed."""
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        ["/bin/sh", "-c", _WATCH], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
    )


def _with_own_variables(words: list[str], env: Mapping[str, str]) -> list[str]:
    """No shell expands an argv, but it too must learn where the report goes."""
    return [re.sub(r"\$\{?(CL_[A-Z]+)\}?", lambda use: env.get(use[1], use[0]), word) for word in words]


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
