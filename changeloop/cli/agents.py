"""Commands for agents and their hosts."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated

import typer

from changeloop.agents import freeze as freezing
from changeloop.cli import hook, person, text
from changeloop.cli.commands import AGENTS, Yes, command, group, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.store.records import Json

agent = group("agent", "Set an agent host up for this project, or take that back.", AGENTS)
guard = group("guard", "Try the guard that the hooks use.", AGENTS)

HostName = Annotated[str, typer.Argument(metavar="HOST", help="claude, codex, cursor, gemini or antigravity.")]


def _installed(answer: Json) -> Iterator[str]:
    yield f"changeloop is {'installed' if answer['installed'] else 'not installed'} for {answer['host']}."
    yield from (f"  changed  {name}" for name in answer["changed"])


@command(agent, "install", _installed)
def install(run: Invocation, host: HostName) -> Json:
    """Add the hooks, the skill, the MCP server and access to the sandboxes to a host's project settings."""
    from changeloop.agents.install import install

    return install(run.project, host)


@command(agent, "uninstall", _installed)
def uninstall(run: Invocation, host: HostName) -> Json:
    """Take out what `install` added, and keep the rest."""
    from changeloop.agents.install import uninstall

    return uninstall(run.project, host)


@root.command("hook", rich_help_panel=AGENTS)
def answer_hook(
    host: HostName,
    moment: Annotated[
        str, typer.Argument(metavar="[MOMENT]", help="tool, start or stop, where the event does not say.")
    ] = "",
) -> int:
    """Answer one event of a host, read from the standard input, in that host's protocol."""
    return hook.main(host, [moment])


def _judged(answer: Json) -> Iterator[str]:
    colour = {"allow": "green", "ask": "yellow", "deny": "red"}[answer["verdict"]]
    yield f"{text.paint(answer['verdict'], colour)}  {answer['rule'] or ''}".rstrip()
    yield from (f"  {answer[part]}" for part in ("reason", "fix") if answer[part])


@command(guard, "check", _judged)
def check(
    run: Invocation, script: Annotated[str, typer.Argument(metavar="COMMAND", help="A shell command, in quotes.")]
) -> Json:
    """Show the guard's verdict on a shell command given here. Nothing is run or recorded."""
    from changeloop.agents.surroundings import surroundings_of
    from changeloop.guard.policy import judge_command

    verdict = judge_command(script, surroundings_of(str(run.start)).situation)
    return {
        "verdict": verdict.verdict,
        "rule": verdict.rule or None,
        "reason": verdict.reason or None,
        "fix": verdict.way or None,
    }


@command(root, "mcp", lambda _: [], AGENTS)
def mcp(run: Invocation) -> Json:
    """Serve the agent's commands over MCP, on the standard input and output."""
    if not find_spec("mcp") or not find_spec("mcp.server.mcpserver"):
        fix = "Install it with `uv tool install 'changeloop[mcp]'`, or the same with pip."
        raise Refusal("extra-missing", "The MCP server needs version 2 of the MCP SDK.", fix)
    from changeloop.agents.server import serve

    serve(run.start)
    return {}


def _frozen(answer: Json) -> list[str]:
    if not answer["frozen"]:
        return ["The project is not frozen."]
    return [f"Agents may only read, until a person runs `cl freeze --lift`. The reason: {answer['frozen']['why']}"]


@command(root, "freeze", _frozen, AGENTS)
def freeze(
    run: Invocation,
    why: Annotated[str, typer.Option("--why", "--reason", help="What agents are told.")] = "None was given.",
    lift: Annotated[bool, typer.Option("--lift", help="End the freeze. This is a person's decision.")] = False,
    yes: Yes = False,
) -> Json:
    """Deny agents everything but reading, until a person lifts it."""
    if not lift:
        return {"frozen": freezing.freeze(run.project, why)}
    if standing := freezing.frozen(run.project):
        who = person.present(run, "cl freeze --lift", yes=yes)
        person.confirm(who, "Lift the freeze?", lambda: _frozen(text.harmless({"frozen": standing})))
        freezing.lift(run.project, who.name, who.level)
    return {"frozen": None}
