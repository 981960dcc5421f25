"""Listening on loopback."""

import socket
import zlib
from contextlib import suppress
from pathlib import Path

import uvicorn

from changeloop.errors import Invalid
from changeloop.ui.access import HOST, Access
from changeloop.ui.app import application
from changeloop.ui.messages import Viewer
from changeloop.ui.workers import Workers

_USUAL_PORTS = range(20_000, 30_000)


def listen(port: int | None, home: Path) -> socket.socket:
    """A browser keeps drafts by port, so a project gets the same one each time, if that is free."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, _USUAL_PORTS[zlib.crc32(bytes(home)) % len(_USUAL_PORTS)]))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        message = f"The port {port} cannot be used: {error.strerror}."
        raise Invalid("bad-port", message, "Name another, or leave `--port` out.") from error


def serve(listener: socket.socket, access: Access, home: Path, viewer: Viewer) -> None:
    """Until Ctrl-C. There is no access log, since a link's token would be in it."""
    with Workers(home) as workers, suppress(KeyboardInterrupt):
        config = uvicorn.Config(
            application(access, workers, viewer),
            access_log=False,
            log_level="error",
            lifespan="off",
            loop="asyncio",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])
