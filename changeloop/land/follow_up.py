"""What the journal says is to be done once a Land has moved its target."""

from collections.abc import Sequence
from typing import NamedTuple

from changeloop.change.record import Ending, Footing
from changeloop.store.codec import from_json
from changeloop.store.journal import Plan


class Reopening(NamedTuple):
    change: str
    commit: str  # that was taken back
    head: str  # of the branch that the change gets again


class FollowUp(NamedTuple):
    landed: Sequence[Ending] = ()
    undone: Reopening | None = None
    message: str | None = None
    given_up: Sequence[str] = ()  # the user's own copies of adopted contracts, which the Land may replace
    notes: Sequence[str] = ()
    linked: Sequence[tuple[str, Plan]] = ()  # the path and the plan of each other repository
    footing: Footing | None = None  # on which a sync has put its change


def follow_up_of(plan: Plan) -> FollowUp:
    return from_json(FollowUp, plan.follow_up)
