"""Asking a person to accept a change, for `cl accept` and `cl land`."""

import os
import pydoc
from collections.abc import Iterator

from changeloop.change import deciding, review_diff, status
from changeloop.change.answers import ChangeStatus
from changeloop.change.evaluation import Evaluation
from changeloop.cli import person as asking
from changeloop.cli import screens
from changeloop.cli.invocation import Invocation
from changeloop.errors import Error
from changeloop.store.project import Project


def offer_acceptance(run: Invocation, change_id: str | None, *, yes: bool) -> ChangeStatus:
    """The status has an `error` if the change is not proven, or the person sends it back."""
    seen, described = deciding.look(run.project, change_id, "proven", may_approve=not yes and asking.is_at_terminal())
    if described.error or seen.state == "accepted":
        return described
    person = asking.present(run, f"cl accept {seen.id}", yes=yes, least=seen.least_level)
    reason = "" if yes else _objection(run.project, seen, described)
    if reason:
        deciding.reject(run.project, seen, person, reason)
        error = Error("rejected", f"{seen.id} was sent back.", "The agent finds your reason in `cl status`.")
        return status.of_named(run.project, seen.id)._replace(error=error)
    deciding.accept(run.project, seen, person)
    return status.of_named(run.project, seen.id)


def awaits_a_person(described: ChangeStatus, *, yes: bool) -> bool:
    """At a terminal, one answer also gives an approval that is all that the proof lacks."""
    return described.state == "proven" or (not yes and described.lacks_only_approval)


def _objection(project: Project, seen: Evaluation, described: ChangeStatus) -> str:
    """The person's reason for rejecting. It is empty if they accept."""
    asking.show(screens.acceptance(project, seen, described))
    verb = "Approve and accept" if seen.blockers("approval-needed") else "Accept"
    question = f"{verb} {seen.id}? (r rejects, d shows the whole diff) [y/N]"
    while (reply := asking.ask(question).lower()) in ("d", "diff"):
        _page(screens.patch_lines(review_diff.whole_diff(project, seen.position).patch))
    reason = asking.ask("What should change?") if reply in ("r", "reject") else ""
    if reply:
        review_diff.note_look(project, seen.position)
    if not reason and reply not in ("y", "yes"):
        raise asking.declined()
    return reason


def _page(lines: Iterator[str]) -> None:
    os.environ.setdefault("LESS", "FRX")
    pydoc.pager("\n".join(lines) + "\n")
