"""`cl mcp`."""

from importlib.util import find_spec
from typing import NamedTuple

from changeloop.agents import server
from changeloop.cli.command import AGENTS, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal, how_to_install


class Served(NamedTuple):
    """The client has hung up, and there is nothing to tell."""


@command(root, "mcp", lambda _: [], AGENTS)
def mcp(run: Invocation) -> Served:
    """Serve the agent's commands over MCP, on the standard input and output."""
    if not find_spec("mcp") or not find_spec("mcp.server.mcpserver"):
        raise Refusal("extra-missing", "The MCP server needs version 2 of the MCP SDK.", how_to_install("mcp"))
    server.serve(run.start)
    return Served()
