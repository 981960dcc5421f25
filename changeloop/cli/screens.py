"""What a person reads before deciding: their last review, what needs attention, the claims, and the diff."""

from collections.abc import Iterator, Sequence

from changeloop.change import feedback, review_diff
from changeloop.change.answers import ChangeStatus, ClaimResult, Message
from changeloop.change.comments import Comment
from changeloop.change.deciding import Waivable
from changeloop.change.evaluation import Evaluation
from changeloop.change.position import Position
from changeloop.change.rejections import Rejection
from changeloop.change.review_diff import Diff
from changeloop.cli import text, views
from changeloop.contract.kinds import CONFIG_FILE
from changeloop.git import trees
from changeloop.report import formatting
from changeloop.report.attention import needing_attention
from changeloop.store.project import Project

_DIFF_LINES = 120
_MOST_FILES = 25
_MOST_TESTS = 5
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def acceptance(project: Project, evaluation: Evaluation, described: ChangeStatus) -> Iterator[str]:
    status: ChangeStatus = text.harmless(described)
    yield from _heading(evaluation, status)
    position = evaluation.position
    yield from _feedback(project, position)
    review = feedback.last_review(position)
    since_review = review and feedback.diff_since(project, position, review)
    if review and since_review:
        yield from _section(f"Changed since you looked at {formatting.moment(review.time)}", list(_diff(since_review)))
    mark = text.paint("!", "yellow")
    if attention := [f"  {mark} {text.one_line(item.message, 600)}" for item in needing_attention(status)]:
        yield from _section("Needs your attention", attention)
    if amended := review_diff.contract_since_approval(project, evaluation):
        yield from _section("The contract since its approval", list(_cut(amended)))
    elif evaluation.blockers("approval-needed"):
        yield from _contract_files(project, evaluation)
    claims = [line for claim in status.claims for line in _claim(claim)]
    yield from _section("Claims", claims or ["  None: it changes only prose."])
    yield from _section("Checks", list(views.evidence(status.checks)))
    look = review_diff.since_last_look(project, position)
    if not look:
        yield from _section("Diff", list(_diff(review_diff.whole_diff(project, position))))
    elif look[1] != since_review:
        yield from _section(f"Changed since you looked at {formatting.moment(look[0])}", list(_diff(look[1])))
    if attention:
        needs = "one thing needs" if len(attention) == 1 else "several things need"
        yield text.paint(f"Above the diff, {needs} your attention.", "yellow")


def _feedback(project: Project, position: Position) -> Iterator[str]:
    said: feedback.Feedback = text.harmless(feedback.of(project, position))
    if said.rejections or said.comments:
        lines = conversation(said.rejections, said.comments)
        yield from _section("Why it was sent back", [f"  {line}" for line in lines])
    asked = []
    for question in said.questions:
        asked += [*_said("  ", question.text), *_replies([question.answer] if question.answer else [], "    ")]
    if asked:
        yield from _section("The agent asked", asked)


def conversation(rejections: Sequence[Rejection], comments: Sequence[Comment]) -> Iterator[str]:
    for rejection in rejections:
        yield f"{text.paint('rejected', 'red')} {formatting.moment(rejection.time or '')}"
        yield from _replies([Message(rejection.by, rejection.reason, rejection.time), *rejection.replies], "  ")
    for comment in comments:
        state = text.paint("open", "yellow") if comment.open else text.paint("answered", "green")
        gone = "  (the line is gone)" if comment.outdated else ""
        yield f"comment {comment.id}  {state}  {text.one_line(comment.place, 500)}{gone}"
        yield from (text.paint(line, "dim") for line in text.indented(comment.quote, "  | "))
        yield from _replies([Message(comment.by, comment.text, comment.time), *comment.replies], "  ")


def _replies(messages: Sequence[Message], margin: str) -> Iterator[str]:
    for message in messages:
        yield from _said(margin, f"{message.by}: {message.text}")


def _said(margin: str, words: str) -> Iterator[str]:
    """Further lines are marked, so that none can pass for a part of the screen."""
    first, *others = words.split("\n")
    yield margin + first
    yield from (f"{margin}  > {line}" for line in others)


def contract(project: Project, evaluation: Evaluation, described: ChangeStatus) -> Iterator[str]:
    yield from _heading(evaluation, text.harmless(described))
    if amended := review_diff.contract_since_approval(project, evaluation):
        if amendment := evaluation.decisions.on_contract("amend", evaluation.position.contract.digest):
            yield f"Amended because: {text.one_line(text.harmless(amendment.why))}"
        else:
            yield "Edited, with no reason given."
        yield from _section("The contract since its approval", list(patch_lines(amended)))
        return
    yield from _contract_files(project, evaluation)


def _contract_files(project: Project, evaluation: Evaluation) -> Iterator[str]:
    for name, content in text.harmless(review_diff.contract_files(project, evaluation.position)).items():
        yield from _section(text.one_line(name), list(text.indented(content.rstrip(), "  ")))


def waiver(
    project: Project, evaluation: Evaluation, described: ChangeStatus, thing: Waivable, reason: str
) -> Iterator[str]:
    yield from views.change(text.harmless(described))
    if thing.name == "check-edited":
        position = evaluation.position
        yield from patch_lines(trees.patch(project.git, position.base.tree, position.tree, CONFIG_FILE))
    yield ""
    yield f"To be waived: {text.one_line(text.harmless(thing.description), 600)}"
    yield f"Because: {text.one_line(text.harmless(reason), 600)}"


def patch_lines(patch: str) -> Iterator[str]:
    in_header = False
    for line in text.harmless(patch).rstrip("\n").split("\n"):
        in_header = line.startswith("diff --git ") or (in_header and not line.startswith("@@"))
        if not in_header:
            yield text.paint(line, _DIFF_STYLES.get(line[:1]))
        elif not line.startswith(("index ", "--- ", "+++ ")):
            yield text.paint(line, "bold" if line.startswith("diff") else "dim")


def _heading(evaluation: Evaluation, status: ChangeStatus) -> Iterator[str]:
    yield ""
    yield views.headline(status)
    yield f"  {text.one_line(text.harmless(evaluation.position.contract.why) or status.why, 400)}"
    yield ""


def _section(title: str, lines: list[str]) -> Iterator[str]:
    yield text.paint(title, "bold")
    yield from lines
    yield ""


def _claim(claim: ClaimResult) -> Iterator[str]:
    yield f"  {text.word(claim.status)}  {claim.id}: {text.one_line(claim.says)}"
    yield text.paint(f"      {claim.kind}, {views.about_claim(claim)}", "dim")
    yield from (text.paint(f"      {text.one_line(test)}", "dim") for test in claim.tests[:_MOST_TESTS])


def _diff(diff: Diff) -> Iterator[str]:
    if not diff.counts:
        yield "  No file has changed."
        return
    rows = []
    for path, (added, removed) in diff.counts.items():
        name = text.one_line(text.harmless(path))
        rows.append([text.paint(f"+{added}", "green"), text.paint(f"-{removed}", "red"), name])
    yield from text.table(rows[:_MOST_FILES], "  ")
    yield f"  and {text.count(len(rows) - _MOST_FILES, 'more file')}\n" if len(rows) > _MOST_FILES else ""
    yield from _cut(diff.patch)


def _cut(patch: str) -> Iterator[str]:
    lines = list(patch_lines(patch))
    yield from lines[:_DIFF_LINES]
    if len(lines) > _DIFF_LINES:
        more = text.count(len(lines) - _DIFF_LINES, "more line")
        yield text.paint(f"{more}: answer d to read the whole diff.", "yellow")
