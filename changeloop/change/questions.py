"""An agent's questions, and a person's answers. An open question stops the change."""

from collections.abc import Iterator

from changeloop.change.answers import Question
from changeloop.change.decisions import Decisions
from changeloop.proof.findings import Finding

OPEN = "question-open"


def of(decisions: Decisions) -> list[Question]:
    """Oldest first."""
    answers = {entry.ref: entry.message for entry in decisions.entries if entry.kind == "answer"}
    asked = (entry for entry in decisions.entries if entry.kind == "ask")
    return [Question(each.ref, each.text, list(each.options), each.time, answers.get(each.ref)) for each in asked]


def unanswered(decisions: Decisions) -> list[Question]:
    return [question for question in of(decisions) if not question.answer]


def findings_of(change_id: str, decisions: Decisions) -> Iterator[Finding]:
    fix = f'Stop work. A person answers with `cl answer {change_id} "..."`.'
    for question in unanswered(decisions):
        yield Finding(OPEN, str(question.id), f"The agent asks: {question.text}", fix)
