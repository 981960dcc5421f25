"""What a person said at their last reviews, what came back, and what has changed since."""

from typing import NamedTuple

from changeloop.change import comments, questions, rejections, review_diff
from changeloop.change.answers import Question
from changeloop.change.comments import Comment
from changeloop.change.decisions import Decisions
from changeloop.change.position import Position
from changeloop.change.rejections import Rejection
from changeloop.change.review_diff import Diff
from changeloop.store import work
from changeloop.store.project import Project


class Review(NamedTuple):
    time: str
    snapshot: str
    base: str  # its tree; empty in what format 1 first stored


class Feedback(NamedTuple):
    rejections: list[Rejection]
    comments: list[Comment]
    questions: list[Question]


def of(project: Project, position: Position) -> Feedback:
    """The rejections and the comments that no acceptance has settled, and every question."""
    said = Decisions.of(position.change)
    unsettled = {entry.ref for entry in said.since_acceptance() if entry.kind == "comment"}
    remarks = [each for each in comments.of(project, position, said) if each.id in unsettled or each.open]
    return Feedback(rejections.of(said), remarks, questions.of(said))


def last_review(position: Position) -> Review | None:
    """The last rejection or comment, unless the change has been accepted since."""
    for entry in reversed(Decisions.of(position.change).since_acceptance()):
        if entry.kind in ("reject", "comment") and entry.snapshot:
            return Review(entry.time or "", entry.snapshot, entry.base)
    return None


def of_earlier_work(project: Project, position: Position) -> Review | None:
    """The last time that a person reviewed other files than these, so a review in progress does not count."""
    said = (entry for entry in Decisions.of(position.change).entries if entry.kind in ("reject", "comment"))
    reviews = [Review(entry.time or "", entry.snapshot, entry.base) for entry in said if entry.snapshot]
    if "base" in (look := work.recall(project, position.change.id, "seen")):
        reviews.append(Review(look["time"], look["tree"], look["base"]))
    earlier = [review for review in reversed(reviews) if review.snapshot != position.tree]
    return max(earlier, key=lambda review: review.time, default=None)


def diff_since(project: Project, position: Position, review: Review) -> Diff | None:
    return review_diff.since(project, position, review.snapshot, review.base)
