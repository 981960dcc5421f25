"""`cl comment`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import commenting, proving, status, words
from changeloop.change.answers import ChangeStatus
from changeloop.change.commenting import Comments
from changeloop.cli import person as asking
from changeloop.cli import screens, text, views
from changeloop.cli.command import A_CHANGE, ChangeId, Yes, command, group, split_id
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid

comment = group("comment", "Comment on lines of a change, and reply.", A_CHANGE)

NewComment = Annotated[
    list[str],
    typer.Argument(metavar="[ID] FILE:LINE TEXT", help="The change, a line or FILE:FIRST-LAST, and the comment."),
]
Reply = Annotated[
    list[str],
    typer.Argument(metavar="[ID] N TEXT", help="The change, a comment's number or `rejection`, and the reply."),
]


def _listing(answer: Comments) -> Iterator[str]:
    if not answer.comments and not answer.rejections:
        yield f"{answer.change} has no comments."
    yield from screens.conversation(answer.rejections, answer.comments)


@command(comment, "add", views.change)
def add(run: Invocation, given: NewComment, yes: Yes = False) -> ChangeStatus:
    """Comment on a line. The change is blocked until the comment has a reply."""
    change_id, [place, remark] = split_id(run, given, 2, 'cl comment add ID FILE:LINE "TEXT"')
    words.check(remark, "comment")
    position = proving.workable(run.project, change_id)
    name = position.change.id
    person = asking.present(run, f'cl comment add {name} FILE:LINE "..."', yes=yes)
    lines = commenting.lines_named(run.project, position, place, run.start)
    screen = [text.one_line(text.harmless(lines.file)), *text.indented(text.harmless(lines.quote), "  | ")]
    asking.confirm(person, "Comment on this?", lambda: screen)
    commenting.add(run.project, position, person, lines, remark)
    return status.of_named(run.project, name)


@command(comment, "list", _listing)
def list_comments(run: Invocation, change_id: ChangeId = None) -> Comments:
    """Show the comments where their lines are now, the rejections, and the replies."""
    return commenting.listed(run.project, change_id)


@command(comment, "reply", views.change)
def reply(run: Invocation, given: Reply) -> ChangeStatus:
    """Say what was done about a comment or a rejection, or why nothing was. An agent may."""
    form = 'cl comment reply ID N "TEXT"'
    change_id, [subject, answer] = split_id(run, given, 2, form)
    number = None
    if subject.isdecimal() and len(subject) < 10:
        number = int(subject)
    elif subject != "rejection":
        raise Invalid("usage", f"`{subject[:100]}` is neither a comment's number nor `rejection`.", f"Run `{form}`.")
    person = asking.present(run, form, yes=False) if asking.is_at_terminal() else None
    commenting.reply(run.project, change_id, number, answer, person)
    return status.of_named(run.project, change_id)
