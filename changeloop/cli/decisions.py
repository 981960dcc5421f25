"""A person's commands: accept, approve, reject and waive."""

import os
from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import deciding, looks, register, status
from changeloop.change.assessment import Assessment
from changeloop.change.decisions import Person
from changeloop.cli import person as asking
from changeloop.cli import screens, text, views
from changeloop.cli.commands import A_CHANGE, EVERY_DAY, ChangeId, Yes, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid, Refusal
from changeloop.store.records import Json


def _accepted(answer: Json) -> Iterator[str]:
    if "changes" in answer and not answer["changes"]:
        return iter(["No change waits for acceptance."])
    return views.status(answer)


@command(root, "accept", _accepted, EVERY_DAY)
def accept(run: Invocation, change_id: ChangeId = None, yes: Yes = False) -> Json:
    """Read the evidence and accept a proven change. Outside a sandbox and without ID, walk through them all."""
    project = run.project
    if change_id is not None or register.here(project):
        return status.status(project, offer_acceptance(run, change_id, yes=yes))
    waiting = [each["change"] for each in status.status(project, None)["changes"] if each["state"] == "proven"]
    for name in waiting:
        try:
            offer_acceptance(run, name, yes=yes)
        except Refusal as refusal:
            if refusal.code not in ("declined", "rejected"):
                raise
    return {"changes": [status.status(project, name) for name in waiting]}


def offer_acceptance(run: Invocation, change_id: str | None, *, yes: bool) -> str:
    seen, described = deciding.look(run.project, change_id)
    deciding.require_proof(seen, described)
    if seen.state == "accepted":
        return seen.id
    try:
        person = asking.present(run, f"cl accept {seen.id}", yes=yes, least=seen.least_level)
        if not yes:
            _ask_for_acceptance(run, seen, described, person)
    except Refusal as refusal:
        raise refusal.showing(
            refusal.answer or ({} if refusal.code == "declined" and not run.as_json else described)
        ) from None
    deciding.accept(run.project, seen, person)
    return seen.id


def _ask_for_acceptance(run: Invocation, seen: Assessment, described: Json, person: Person) -> None:
    project = run.project
    asking.show(screens.acceptance(project, seen, described))
    while (reply := asking.ask(f"Accept {seen.id}? (r rejects, d shows the whole diff) [y/N]").lower()) in (
        "d",
        "diff",
    ):
        _page(screens.patch_lines(looks.whole_diff(project, seen.position).patch))
    if reply in ("y", "yes"):
        looks.note_look(project, seen.position)
        return
    if reply in ("r", "reject") and (reason := asking.ask("What should change?")):
        looks.note_look(project, seen.position)
        deciding.reject(project, seen, person, reason)
        refusal = Refusal("rejected", f"{seen.id} was sent back.", "The agent finds your reason in `cl status`.")
        raise refusal.showing(status.status(project, seen.id))
    if reply:
        looks.note_look(project, seen.position)
    raise asking.declined()


def _page(lines: Iterator[str]) -> None:
    import pydoc

    os.environ.setdefault("LESS", "FRX")
    pydoc.pager("\n".join(lines) + "\n")


@command(root, "approve", views.change, A_CHANGE)
def approve(run: Invocation, change_id: ChangeId = None, yes: Yes = False) -> Json:
    """Approve a change's contract, and so pin it. High risk needs this."""
    seen, described = deciding.look(run.project, change_id)
    deciding.require_contract(seen, described)
    level = deciding.level_of_tier(seen)
    if level == "none" and not yes and not asking.is_at_terminal():
        person = deciding.POLICY
    else:
        person = asking.present(run, f"cl approve {seen.id}", yes=yes, least=level)
        asking.confirm(
            person, f"Approve the contract of {seen.id}?", lambda: screens.contract(run.project, seen, described)
        )
    deciding.approve(run.project, seen, person)
    return status.status(run.project, seen.id)


@command(root, "reject", views.change, A_CHANGE)
def reject(
    run: Invocation,
    change_id: ChangeId = None,
    reason: Annotated[str, typer.Option("--reason", "--why", help="What should change, for the agent.")] = "",
    yes: Yes = False,
) -> Json:
    """Send a change back. It stays blocked until its files change."""
    seen, described = deciding.look(run.project, change_id)
    person = asking.present(run, f"cl reject {seen.id}", yes=yes)
    asking.confirm(person, f"Reject {seen.id}?", lambda: views.change(text.harmless(described)))
    reason = reason or ("" if yes else asking.ask("What should change?")) or "No reason was given."
    deciding.reject(run.project, seen, person, reason)
    return status.status(run.project, seen.id)


@command(root, "waive", views.change, A_CHANGE)
def waive(
    run: Invocation,
    names: Annotated[
        list[str], typer.Argument(metavar="[ID] NAME", help="The change, and its check, claim or finding.")
    ],
    reason: Annotated[str, typer.Option("--reason", "--why", help="Why it may land without. Kept in the commit.")] = "",
    revoke: Annotated[bool, typer.Option("--revoke", help="Take a waiver back.")] = False,
    yes: Yes = False,
) -> Json:
    """Let a change go on without one check, claim or finding. A waiver is never shown as a pass."""
    if len(names) > 2 or not (revoke or reason.strip()):
        raise Invalid(
            "usage", "A waiver names one thing, and needs a reason.", 'Run `cl waive ID NAME --reason "..."`.'
        )
    seen, described = deciding.look(run.project, names[0] if len(names) == 2 else None)
    again = f"cl waive {seen.id} {names[-1]}"
    if revoke:
        thing = deciding.revocable(seen, names[-1])
        person = asking.present(run, f"{again} --revoke", yes=yes)
        asking.confirm(
            person, "Take the waiver back?", lambda: [text.harmless(f"The waiver of the {thing.description}.")]
        )
        deciding.revoke(run.project, seen, person, thing)
    else:
        deciding.require_contract(seen, described)
        thing = deciding.waivable(seen, names[-1])
        person = asking.present(run, f'{again} --reason "..."', yes=yes, least=deciding.level_of_tier(seen))
        asking.confirm(person, "Waive it?", lambda: screens.waiver(run.project, seen, described, thing, reason))
        deciding.waive(run.project, seen, person, thing, reason)
    return status.status(run.project, seen.id)
