"""`cl run`."""

import signal
from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import deciding, registry
from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.cli import person as asking
from changeloop.cli import text, views
from changeloop.cli.command import AGENTS, ChangeId, Yes, command, root
from changeloop.cli.invocation import Invocation
from changeloop.driving import driver, fleet
from changeloop.errors import Invalid

Agent = Annotated[
    str | None,
    typer.Option(metavar="CMD", help="claude, codex, gemini, or a command that reads a brief. Default: the config's."),
]
Fallbacks = Annotated[
    list[str] | None, typer.Option(metavar="CMD", help="An agent to turn to after no progress. May be repeated.")
]
Every = Annotated[bool, typer.Option("--all", help="Take every change whose next step is an agent's.")]
Agents = Annotated[
    int, typer.Option("--jobs", "-j", min=1, max=64, metavar="N", help="With `--all`: at most N agents at once.")
]
Renew = Annotated[bool, typer.Option("--renew", help="First give the change a new budget, which takes a person.")]


def _view(answer: ChangeStatus | ChangeList) -> Iterator[str]:
    if isinstance(answer, ChangeStatus):
        yield from views.change(answer)
    elif not answer.changes:
        yield "No change waits for an agent."
    else:
        yield from views.changes(answer)
        for each in answer.changes:
            if each.error and each.error.code != "not-proven":
                yield f"{each.change}: {text.one_line(f'{each.error.message} {each.error.fix}', 600)}"
            elif each.error and each.next:
                yield f"{each.change}: {text.one_line(each.next.why, 600)}"


@command(root, "run", _view, AGENTS)
def run_agents(
    run: Invocation,
    change_id: ChangeId = None,
    agent: Agent = None,
    fallback: Fallbacks = None,
    every: Every = False,
    jobs: Agents = fleet.DEFAULT_JOBS,
    renew: Renew = False,
    yes: Yes = False,
    unless_stopped: Annotated[bool, typer.Option("--unless-stopped", hidden=True)] = False,
) -> ChangeStatus | ChangeList:
    """Start an agent on a change, prove its work, and send it back until the change is proven or needs a person."""
    if every and (change_id or renew):
        raise Invalid("usage", "These options do not go together.", "Give `--all`, or a change's id.")
    _take_signals_as_interrupts()
    request = driver.Request(agent, fallback or (), not unless_stopped)
    if every:
        return fleet.drive_all(run.project, request, jobs)
    if renew:
        change = registry.load_open(run.project, change_id)
        person = asking.present(run, f"cl run {change.id} --renew", yes=yes)
        asking.confirm(person, f"Give {change.id} a new budget?", list)
        deciding.renew(run.project, change, person)
    return driver.drive(run.project, change_id, request)


def _take_signals_as_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
