"""The server that a check asks for: started on `$CL_PORT`, waited for, and always stopped."""

import ipaddress
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import psutil

from changeloop.contract.schema import Service
from changeloop.proof.outcome import CannotRun
from changeloop.sandbox import shell
from changeloop.sandbox.output import Output

_LOOPBACK = "127.0.0.1"
_PAUSE_SECONDS = 0.05


@contextmanager
def serving(service: Service, worktree: Path, env: Mapping[str, str], log: Output) -> Iterator[None]:
    port = int(env["CL_PORT"])
    with shell.started(service.run, worktree, env, log) as process:
        deadline = time.monotonic() + service.timeout
        while not _accepts(port):
            _wait(process, deadline, f"nothing listened on {_LOOPBACK}:$CL_PORT within {service.timeout:g} s")
        _require_own_listener(process.pid, port)
        while service.ready and (lack := _unready(port, service.ready, deadline)):
            _wait(process, deadline, f"{service.ready} {lack} after {service.timeout:g} s")
        yield
        if process.poll() is not None:
            raise CannotRun(f"its service exited with {process.returncode} while the check ran")


def _wait(process: "subprocess.Popen[bytes]", deadline: float, lack: str) -> None:
    shell.refuse_if_stopping()
    if process.poll() is not None:
        raise CannotRun(f"its service exited with {process.returncode} before it was ready")
    if time.monotonic() > deadline:
        raise CannotRun(f"its service was never ready: {lack}")
    time.sleep(_PAUSE_SECONDS)


def _accepts(port: int) -> bool:
    with suppress(OSError), socket.create_connection((_LOOPBACK, port), timeout=1):
        return True
    return False


def _unready(port: int, path: str, deadline: float) -> str:
    try:
        with closing(HTTPConnection(_LOOPBACK, port, timeout=min(5, max(1, deadline - time.monotonic())))) as server:
            server.request("GET", path)
            status = server.getresponse().status
    except (OSError, HTTPException):
        return "gave no answer"
    return f"still answered {status}" if status >= 400 else ""


def _require_own_listener(group: int, port: int) -> None:
    """An answer on the port proves nothing if another program gave it."""
    addresses = list(_addresses(group, port))
    if not addresses:
        raise CannotRun("another program than its service listens on $CL_PORT. The service must stay in the foreground")
    for address in addresses:
        if not ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback:
            raise CannotRun(f"its service listens on {address}, which other machines can reach. Bind it to {_LOOPBACK}")


def _addresses(group: int, port: int) -> Iterator[str]:
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getpgid(pid) == group:
                listening = (own for own in psutil.Process(pid).net_connections("tcp") if own.status == "LISTEN")
                yield from (own.laddr.ip for own in listening if own.laddr and own.laddr.port == port)
