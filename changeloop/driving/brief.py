"""What a driven agent reads on its standard input. Each attempt starts afresh, so the brief is all that it knows."""

import re
from collections.abc import Iterable, Iterator

from changeloop.change import comments, feedback, review_diff
from changeloop.change.answers import ChangeStatus, CheckResult
from changeloop.change.position import Position
from changeloop.contract import kinds
from changeloop.driving.escalation import Remedy
from changeloop.errors import Problem
from changeloop.report import formatting
from changeloop.report.attention import needing_attention
from changeloop.store.project import Project

_MOST_FILES = 12
_LONGEST_FILE = 12_000
_MOST_ITEMS = 30

_REMEDIES: dict[Remedy, str] = {
    "none": "",
    "retry": "The last attempt was cut short. What it wrote is still here: see `git status` before you go on.",
    "replan": (
        "The last attempt made no progress. Do not repeat it. Go back to your plan: read the contract and the whole "
        "log again, question your diagnosis, and take another approach."
    ),
    "take-over": (
        "Another agent worked on this and made no progress. What it wrote is still here, and may be wrong. Make your "
        "own plan from the contract and the failure."
    ),
}

_RULES = """\
- Edit only in the sandbox. You need not commit.
- Write the claims in {claims} before the code. A claim's tests must fail without your change.
- `cl prove` runs the checks and names what is left to do. End your turn when it says `proven`, or when the next step \
is a person's. `cl` proves the work again afterwards, and takes nobody's word.
- Never weaken, skip or delete a test or a check to get a pass.
- Accepting, approving, waiving, answering and landing are not for you to do."""

_WAY_OUT = """\
Nobody reads your output while you work. If the task is unclear, needs a person's choice, or cannot be done honestly, \
as when a test cannot be met, then say so. That is a good outcome, and a rigged test is not. Run this, then stop:

    cl ask "YOUR QUESTION" --option "ONE ANSWER" --option "ANOTHER\""""


def brief_of(project: Project, position: Position, status: ChangeStatus, remedy: Remedy) -> str:
    sections = {
        "Why": [status.why],
        "The last attempt": [_REMEDIES[remedy]],
        "What a person has said": _of_people(project, position),
        "The contract": _of_contract(project, position),
        "The project's checks": _of_checks(position),
        f"What stands in the way (the state is `{status.state}`)": _of_obstacles(status),
        "The next step": [f"{status.next.why} Run `{status.next.command}`."] if status.next else [],
        "Rules": [_RULES.format(claims=position.contract.claims_file)],
        "If you cannot go on": [_WAY_OUT],
    }
    parts = [f"# The change {status.change}", f"Do this change in its sandbox, {status.sandbox}, where you are now."]
    for title, paragraphs in sections.items():
        if body := "\n\n".join(filter(None, paragraphs)):
            parts += (f"## {title}", body)
    return formatting.visible(formatting.without_colours("\n\n".join(parts))) + "\n"


def _of_people(project: Project, position: Position) -> Iterator[str]:
    said = feedback.of(project, position)
    for question in said.questions:
        if question.answer:
            yield f"You asked: {question.text}\n{question.answer.by} answered: {question.answer.text}"
    for rejection in said.rejections:
        yield f"{rejection.by} sent the change back: {rejection.reason}"
        yield from (f"Reply by {reply.by}: {reply.text}" for reply in rejection.replies)
    for comment in said.comments:
        yield f"Comment {comment.id} by {comment.by}, on {comment.whereabouts}: {comment.text}"
        yield _fenced(comment.quote)
        yield from (f"Reply by {reply.by}: {reply.text}" for reply in comment.replies)
        if comment.open:
            command = f'cl comment reply {position.change.id} {comment.id} "..."'
            yield f"This is open. Act on it, then say what you did, or why not: `{command}`."


def _of_contract(project: Project, position: Position) -> Iterator[str]:
    folder = kinds.contract_folder(position.change.id)
    contents = review_diff.contract_files(project, position)
    for name, content in list(contents.items())[:_MOST_FILES]:
        rest = "\nThe file goes on." if len(content) > _LONGEST_FILE else ""
        yield f"{folder}/{name}:\n{_fenced(content[:_LONGEST_FILE])}{rest}"
    if len(contents) > _MOST_FILES:
        yield f"{folder} has more files."


def _of_checks(position: Position) -> Iterator[str]:
    checks = position.policy.checks.items()
    yield _listed(f"{name}: `{kinds.command_text(check.run) or check.uses}`" for name, check in checks)


def _of_obstacles(status: ChangeStatus) -> Iterator[str]:
    items = (item for item in needing_attention(status) if item.blocks and item.label != comments.OPEN)
    yield _listed(f"{item.label}: {item.message} {item.fix}".strip() for item in items)
    for check in status.checks:
        if check.log:
            yield from _of_failure(check)


def _of_failure(check: CheckResult) -> Iterator[str]:
    yield f"The failure of {check.name}, whose whole log `cl receipts show {check.receipt}` prints:"
    yield _listed(f"{each.test}: {formatting.shortened(each.message, 1000)}" for each in check.failures or ())
    remarks = check.remarks or ()
    yield _listed(f"{Problem(each.file or '', each.line, '', '').place} {each.message} {each.fix}" for each in remarks)
    if check.log_tail:
        yield _fenced(check.log_tail)


def _listed(items: Iterable[str]) -> str:
    lines = [f"- {item}" for item in items]
    more = [f"- and {len(lines) - _MOST_ITEMS} more, which `cl status --json` lists"] * (len(lines) > _MOST_ITEMS)
    return "\n".join(lines[:_MOST_ITEMS] + more)


def _fenced(text: str) -> str:
    fence = "`" + max(["``", *re.findall("`+", text)], key=len)
    return f"{fence}\n{text.rstrip()}\n{fence}"
