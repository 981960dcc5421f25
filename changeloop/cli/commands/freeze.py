"""`cl freeze`."""

from typing import Annotated, NamedTuple

import typer

from changeloop.agents import freeze as freezing
from changeloop.cli import person, text
from changeloop.cli.command import AGENTS, Yes, command, root
from changeloop.cli.invocation import Invocation


class FreezeState(NamedTuple):
    frozen: freezing.Freeze | None


def _frozen(answer: FreezeState) -> list[str]:
    if not answer.frozen:
        return ["The project is not frozen."]
    return [f"Agents may only read, until a person runs `cl freeze --lift`. The reason: {answer.frozen.why}"]


@command(root, "freeze", _frozen, AGENTS)
def freeze(
    run: Invocation,
    why: Annotated[str, typer.Option("--why", "--reason", help="What agents are told.")] = "None was given.",
    lift: Annotated[bool, typer.Option("--lift", help="End the freeze. This is a person's decision.")] = False,
    yes: Yes = False,
) -> FreezeState:
    """Deny agents everything but reading, until a person lifts it."""
    if not lift:
        return FreezeState(freezing.freeze(run.project, why))
    if current := freezing.frozen(run.project):
        who = person.present(run, "cl freeze --lift", yes=yes)
        person.confirm(who, "Lift the freeze?", lambda: _frozen(text.harmless(FreezeState(current))))
        freezing.lift(run.project, who.by, who.level)
    return FreezeState(None)
