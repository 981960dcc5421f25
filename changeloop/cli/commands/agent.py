"""`cl agent`."""

from collections.abc import Iterator

from changeloop.agents import install as installing
from changeloop.agents.install import Installation
from changeloop.cli.command import AGENTS, HostName, command, group
from changeloop.cli.invocation import Invocation

agent = group("agent", "Set an agent host up for this project, or take that back.", AGENTS)


def _installed(answer: Installation) -> Iterator[str]:
    yield f"changeloop is {'installed' if answer.installed else 'not installed'} for {answer.host}."
    yield from (f"  changed  {name}" for name in answer.changed)


@command(agent, "install", _installed)
def install(run: Invocation, host: HostName) -> Installation:
    """Add the hooks, the skill, the MCP server and access to the sandboxes to a host's project settings."""
    return installing.install(run.project, host)


@command(agent, "uninstall", _installed)
def uninstall(run: Invocation, host: HostName) -> Installation:
    """Take out what `install` added, and keep the rest."""
    return installing.uninstall(run.project, host)
