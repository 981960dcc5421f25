"""`cl guard`."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from changeloop.agents.surroundings import surroundings_of
from changeloop.cli import text
from changeloop.cli.command import AGENTS, command, group
from changeloop.cli.invocation import Invocation
from changeloop.guard.policy import judge_command

guard = group("guard", "Try the guard that the hooks use.", AGENTS)


class Judgement(NamedTuple):
    verdict: str
    rule: str | None
    reason: str | None
    fix: str | None


def _judged(answer: Judgement) -> Iterator[str]:
    colour = {"allow": "green", "ask": "yellow", "deny": "red"}[answer.verdict]
    yield f"{text.paint(answer.verdict, colour)}  {answer.rule or ''}".rstrip()
    yield from (f"  {part}" for part in (answer.reason, answer.fix) if part)


@command(guard, "check", _judged)
def check(
    run: Invocation, script: Annotated[str, typer.Argument(metavar="COMMAND", help="A shell command, in quotes.")]
) -> Judgement:
    """Show the guard's verdict on a shell command given here. Nothing is run or recorded."""
    verdict = judge_command(script, surroundings_of(str(run.start)).situation)
    return Judgement(verdict.verdict, verdict.rule or None, verdict.reason or None, verdict.fix or None)
