"""`cl waive`."""

from typing import Annotated

import typer

from changeloop.change import deciding, status
from changeloop.change.answers import ChangeStatus
from changeloop.cli import person as asking
from changeloop.cli import screens, text, views
from changeloop.cli.command import A_CHANGE, Yes, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid

Names = Annotated[
    list[str],
    typer.Argument(
        metavar="[ID] NAME", help="The change, unless you are in its sandbox, and its check, claim or finding."
    ),
]
Reason = Annotated[str, typer.Option("--reason", "--why", help="Why it may land without. Kept in the commit.")]
Revoke = Annotated[bool, typer.Option("--revoke", help="Take a waiver back.")]


@command(root, "waive", views.change, A_CHANGE)
def waive(run: Invocation, names: Names, reason: Reason = "", revoke: Revoke = False, yes: Yes = False) -> ChangeStatus:
    """Let a change go on without one check, claim or finding. A waiver is never shown as a pass."""
    if len(names) > 2 or not (revoke or reason.strip()):
        fix = 'Run `cl waive ID NAME --reason "..."`.'
        raise Invalid("usage", "A waiver names one thing, and needs a reason.", fix)
    seen, described = deciding.look(run.project, names[0] if len(names) == 2 else None, "valid")
    again = f"cl waive {seen.id} {names[-1]}"
    if revoke:
        thing = deciding.revocable(seen, names[-1])
        person = asking.present(run, f"{again} --revoke", yes=yes)
        screen = [text.harmless(f"The waiver of the {thing.description}.")]
        asking.confirm(person, "Take the waiver back?", lambda: screen)
        deciding.revoke(run.project, seen, person, thing)
    elif described.error:
        return described
    else:
        thing = deciding.waivable(seen, names[-1])
        person = asking.present(run, f'{again} --reason "..."', yes=yes, least=deciding.level_of_tier(seen))
        asking.confirm(person, "Waive it?", lambda: screens.waiver(run.project, seen, described, thing, reason))
        deciding.waive(run.project, seen, person, thing, reason)
    return status.of_named(run.project, seen.id)
