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
    if answer.granted:
        yield "Without a prompt, an agent may now:"
        yield from (f"  - {grant}" for grant in answer.granted)
        yield "A person's decisions, such as `cl accept`, are not granted."
    if answer.todo:
        yield "Left for you:"
        yield from (f"  {number}. {step}" for number, step in enumerate(answer.todo, 1))


@command(agent, "install", _installed)
def install(run: Invocation, host: HostName) -> Installation:
    """Add the hooks, the skill, the MCP server and the agent's permissions to a host's project settings."""
    return installing.install(run.project, host)


@command(agent, "uninstall", _installed)
def uninstall(run: Invocation, host: HostName) -> Installation:
    """Take out what `install` added, and keep the rest."""
    return installing.uninstall(run.project, host)
