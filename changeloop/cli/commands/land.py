"""`cl land`."""

import shlex
from collections.abc import Iterator
from functools import partial
from typing import Annotated

import typer

from changeloop.change import registry
from changeloop.change import status as states
from changeloop.change.answers import ChangeList, ChangeStatus
from changeloop.change.decisions import unsigned
from changeloop.cli import person, views
from changeloop.cli.acceptance import awaits_a_person, offer_acceptance
from changeloop.cli.cluster import On, executor_at
from changeloop.cli.command import EVERY_DAY, DryRun, Jobs, Message, Yes, command, open_ids, root
from changeloop.cli.invocation import Invocation
from changeloop.contract.schema import Level
from changeloop.driving import processes
from changeloop.errors import Error, Invalid, listing
from changeloop.land import landing
from changeloop.land import undo as undoing
from changeloop.proof.scheduler import Scheduler

Undo = Annotated[str | None, typer.Option(metavar="ID", help="Take a landed change back, and open it again.")]


def _landed(answer: ChangeStatus | ChangeList) -> Iterator[str]:
    if isinstance(answer, ChangeStatus):
        yield from views.change(answer)
        return
    for each in answer.changes:
        if each.error or each.dry_run:
            yield from views.change(each)
        else:
            yield f"{views.headline(each)}  {(each.commit or '')[:10]}"
        if each.error:
            yield from [f"  {each.error.message}", *views.problems(each.error.problems, "    "), f"  {each.error.fix}"]
    if not answer.changes:
        yield "There is nothing to do."


@command(root, "land", _landed, EVERY_DAY)
def land(
    run: Invocation,
    change_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Several land as one batch.", autocompletion=open_ids)
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Land every accepted change.")] = False,
    message: Message = None,
    dry_run: DryRun = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a Land that was cut short.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Take back a Land that was cut short.")] = False,
    undo: Undo = None,
    jobs: Jobs = None,
    on: On = None,
    yes: Yes = False,
) -> ChangeStatus | ChangeList:
    """Prove the merged tree, move the target to it, update the specs and archive the contract."""
    undoes = undo is not None
    if sum((every, resume, abort, undoes)) > 1 or (change_ids and (every or undoes)) or (dry_run and (resume or abort)):
        fix = "Give ids, or one of --all, --resume, --abort and --undo."
        raise Invalid("usage", "These options do not go together.", fix)
    project = run.project
    if not dry_run:
        options = ["--all"] * every + ["--resume"] * resume + ["--abort"] * abort + ["--undo", undo or ""] * undoes
        processes.refuse_if_driven(project, shlex.join(["cl", "land", *options, *(change_ids or ())]))
    scheduler = Scheduler(project, jobs=jobs, executor=executor_at(run, on))
    if undo is not None:
        ask_consent = partial(_consent_to_undo, run, undo, yes=yes)
        return undoing.undo(scheduler, undo, ask_consent, message=message, dry_run=dry_run)
    if resume or abort:
        return _together(landing.resume(project) if resume else landing.abort(project), as_list=False)
    names = landing.accepted(project) if every else change_ids or [registry.load(project, None).id]
    if message is not None and (len(names) > 1 or not message.strip()):
        fix = "Land them one at a time, or leave it out."
        raise Invalid("usage", "`--message` needs some text, and one change.", fix)
    if (yes or person.is_at_terminal()) and not dry_run:
        for name in names:
            if awaits_a_person(states.of_named(project, name), yes=yes):
                offered = offer_acceptance(run, name, yes=yes)
                if offered.error:
                    return offered
    return _together(landing.land(scheduler, names, message=message, dry_run=dry_run), as_list=every)


def _consent_to_undo(run: Invocation, change_id: str, level: Level, *, yes: bool) -> None:
    """Asking for an undo is the consent, where `--yes` would do and no agent host is in sight."""
    if level != "none":
        is_plain = level == "unattended" and not person.is_at_terminal()
        who = person.present(run, f"cl land --undo {change_id}", yes=yes or is_plain, least=unsigned(level))
        if level != "unattended":
            person.confirm(who, f"Take {change_id} back?", list)


def _together(results: list[ChangeStatus], *, as_list: bool) -> ChangeStatus | ChangeList:
    if len(results) == 1 and not as_list:
        return results[0]
    for first in results:
        if first.error:
            message = f"{listing((each.change for each in results if each.error), 10)} did not land."
            return ChangeList(results, first.next, Error("not-all-landed", message, first.error.fix))
    return ChangeList(results)
