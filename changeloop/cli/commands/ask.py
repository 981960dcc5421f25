"""`cl ask`."""

from typing import Annotated

import typer

from changeloop.change import asking
from changeloop.change.answers import ChangeStatus
from changeloop.cli import views
from changeloop.cli.command import AGENTS, command, root, split_id
from changeloop.cli.invocation import Invocation

Words = Annotated[
    list[str],
    typer.Argument(
        metavar="[ID] QUESTION", help="The change, unless you are in its sandbox, and what a person must settle."
    ),
]
Options = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="A possible answer, the recommended first. May be repeated.")
]


@command(root, "ask", views.change, AGENTS)
def ask(run: Invocation, words: Words, option: Options = None) -> ChangeStatus:
    """Stop a change until a person has answered a question."""
    change_id, [question] = split_id(run, words, 1, 'cl ask ID "QUESTION"')
    return asking.ask(run.project, change_id, question, option or ())
