"""`cl answer`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import asking, registry, status
from changeloop.change.answers import ChangeStatus, Question
from changeloop.cli import person, text, views
from changeloop.cli.command import A_CHANGE, Yes, command, root, split_id
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid

Words = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID] [TEXT]", help="The change, and your answer. Without one, the terminal asks for it."),
]
Number = Annotated[int | None, typer.Option("--question", metavar="N", help="Which one. Default: the oldest.")]

_FORM = 'cl answer ID "TEXT"'


@command(root, "answer", views.change, A_CHANGE)
def answer(run: Invocation, words: Words = None, number: Number = None, yes: Yes = False) -> ChangeStatus:
    """Answer the agent's question, so that the change can go on."""
    project, given = run.project, words or []
    has_no_text = not given or (len(given) == 1 and registry.find(project, given[0]))
    change_id, texts = split_id(run, given, 0 if has_no_text else 1, _FORM)
    name = registry.load_open(project, change_id).id
    who = person.present(run, f'cl answer {name} "..."', yes=yes)
    question = asking.open_question(project, name, number)
    if texts:
        reply = texts[0]
        person.confirm(who, "Send this answer?", lambda: [*_shown(question), f"Your answer: {text.harmless(reply)}"])
    elif yes:
        raise Invalid("usage", "No answer is given.", f"Run `{_FORM}`.")
    else:
        reply = _typed(question)
    asking.answer(project, name, who, question.id, reply)
    return status.of_named(project, name)


def _typed(question: Question) -> str:
    person.show(_shown(question))
    reply = person.ask("Your answer, or an option's number:" if question.options else "Your answer:")
    if not reply:
        raise person.declined()
    if reply in question.options:
        return reply
    return {str(number): option for number, option in enumerate(question.options, 1)}.get(reply, reply)


def _shown(question: Question) -> Iterator[str]:
    yield text.paint("The agent asks:", "bold")
    yield from text.indented(text.harmless(question.text), "  | ")
    for number, option in enumerate(question.options, 1):
        yield f"  {number}. {text.one_line(text.harmless(option), 600)}"
