"""A port for `$CL_PORT` that no other running check has, and on which nothing listens."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from changeloop.errors import Refusal
from changeloop.store import records
from changeloop.store.locks import Locks
from changeloop.store.project import Project

_PORTS = range(20_000, 30_000)  # below those that the system hands out by itself


@contextmanager
def free_port(project: Project) -> Iterator[int]:
    first = int(records.digest(str(project.common)), 16) % len(_PORTS)
    for port in (*_PORTS[first:], *_PORTS[:first]):
        with Locks(records.user_folder() / "ports").if_free(str(port)) as held:
            if held and _can_bind(port):
                yield port
                return
    raise Refusal("no-port", f"No port from {_PORTS[0]} to {_PORTS[-1]} can be used.", "Allow listening on loopback.")


def _can_bind(port: int) -> bool:
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except PermissionError:  # where nothing may listen, the checks that need no port must still run
        return True
    except OSError:
        return False
    return True
