"""`cl ask` and `cl answer`."""

from collections.abc import Sequence

from changeloop.change import attempts, budget, decisions, notify, proving, questions, registry, status, words
from changeloop.change.answers import ChangeStatus, Question
from changeloop.change.decisions import Decisions
from changeloop.errors import Invalid, Refusal, listing
from changeloop.proof.findings import Decision
from changeloop.store.project import Project

_MOST_OPTIONS = 10


def ask(project: Project, change_id: str | None, text: str, options: Sequence[str] = ()) -> ChangeStatus:
    """Asking what is already open changes nothing."""
    if len(options) > _MOST_OPTIONS:
        raise Invalid("usage", f"A question may have {_MOST_OPTIONS} options.", "Offer the likeliest ones.")
    position = proving.workable(project, change_id)
    name, text = position.change.id, words.kept(project, position, text, "question")
    # An option is shown inside a command, where a line of its own would pass for another.
    choices = list(dict.fromkeys(" ".join(words.kept(project, position, each, "option").split()) for each in options))
    with decisions.numbering(project, name) as change:
        earlier = questions.of(Decisions.of(change))
        if not any((each.text, each.options) == (text, choices) for each in earlier if not each.answer):
            decisions.record(project, change, "ask", None, ref=len(earlier) + 1, text=text, options=choices)
    notify.announce(project, name)
    return status.of_named(project, name)


def open_question(project: Project, change_id: str, number: int | None = None) -> Question:
    """The one with that number, or else the oldest."""
    waiting = questions.unanswered(Decisions.of(registry.load_open(project, change_id)))
    if not waiting:
        message, command = f"{change_id} has no open question.", f"cl status {change_id}"
        raise Refusal("no-question", message, "`{command}` shows its state.", command=command)
    for question in waiting:
        if number in (None, question.id):
            return question
    fix = f"Name one of: {listing((str(question.id) for question in waiting), 20)}."
    raise Invalid("unknown-question", f"{change_id} has no open question {number}.", fix)


def answer(project: Project, change_id: str, person: Decision, number: int, text: str) -> None:
    text = words.kept(project, proving.workable(project, change_id), text, "answer")
    with decisions.numbering(project, change_id) as change:
        open_question(project, change_id, number)  # someone else may have been quicker
        decisions.record(project, change, "answer", person, ref=number, text=text)
    attempts.start_over(project, change_id)
    budget.lift_stop(project, change_id)
