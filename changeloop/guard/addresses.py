"""Which addresses belong to this machine."""

from changeloop.guard.effects import is_unknown

_LOCAL = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]", "::1", "host.docker.internal")


def is_local(address: str) -> bool:
    """Whether a URL or a host is this machine, as a server under development is."""
    host = address.split("://", 1)[-1].partition("/")[0].rpartition("@")[2]
    host = host.partition("]")[0] + "]" if host.startswith("[") else host.partition(":")[0]
    return host in _LOCAL or host.endswith(".localhost") or (not host and not is_unknown(address[:1]))
