"""The commands of the loop: init, status, prove and land."""

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from changeloop.change import proving, register
from changeloop.change import status as states
from changeloop.change.decisions import unsigned
from changeloop.cli import decisions, person, text, views
from changeloop.cli.commands import EVERY_DAY, ChangeId, DryRun, Jobs, Yes, command, open_ids, root
from changeloop.cli.invocation import Invocation, problem_lines
from changeloop.errors import Invalid, Refusal, listing
from changeloop.proof.bench import Bench
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.proof.runner import Elsewhere


On = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the checks on the Dask cluster at this address.")]


def _cluster(run: Invocation, address: str | None) -> "Elsewhere | None":
    if not address:
        return None
    from changeloop.teams.cluster import Cluster

    return run.resources.enter_context(closing(Cluster(run.project, address)))


def _initialised(answer: Json) -> Iterator[str]:
    rows = [["found", ", ".join(answer["ecosystems"])]] if answer["ecosystems"] else []
    rows += (
        [verb, listing(answer[key], 6)]
        for verb, key in (("wrote", "written"), ("kept", "kept"), ("committed", "committed"))
        if answer[key] and not (key == "written" and answer["committed"])
    )
    rows += (["unsure", sentence] for sentence in answer["unknown"])
    return text.table(rows)


@command(root, "init", _initialised, EVERY_DAY)
def init(
    run: Invocation, commit: Annotated[bool, typer.Option("--commit", help="Commit the files too.")] = False
) -> Json:
    """Find the project's tools, and write changeloop.yaml, openspec/ and the ignore lines."""
    from changeloop.upkeep.init import init

    return init(run.project, commit=commit)


@command(root, "status", views.status, EVERY_DAY)
def status(
    run: Invocation,
    change_id: ChangeId = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the view up to date, until Ctrl-C.")] = False,
) -> Json:
    """Show a change's state and next step, or a table of all open changes. Runs no check."""
    if watch:
        from changeloop.cli.watch import watch_status

        return watch_status(run, change_id)
    return states.status(run.project, change_id)


@command(root, "prove", views.change, EVERY_DAY)
def prove(
    run: Invocation,
    change_id: ChangeId = None,
    check: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Run only this check. May be repeated.")
    ] = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run again even where a receipt would do.")] = False,
    audit_inputs: Annotated[
        bool, typer.Option("--audit-inputs", help="Also run each check with only its inputs.")
    ] = False,
    jobs: Jobs = None,
    on: On = None,
) -> Json:
    """Run the checks that are stale, and judge the claims."""
    bench = Bench(
        run.project, only=check or (), rerun=rerun, audit=audit_inputs, jobs=jobs, elsewhere=_cluster(run, on)
    )
    return proving.prove(run.project, change_id, bench)


def _landed(answer: Json) -> Iterator[str]:
    if "changes" not in answer:
        yield from views.change(answer)
        return
    for each in answer["changes"]:
        yield from (
            views.change(each)
            if "error" in each or each.get("dry_run")
            else [f"{views.headline(each)}  {(each.get('commit') or '')[:10]}"]
        )
        if error := each.get("error"):
            yield from [f"  {error['message']}", *problem_lines(error["problems"], "    "), f"  {error['fix']}"]
    yield from [] if answer["changes"] else ["There is nothing to do."]


@command(root, "land", _landed, EVERY_DAY)
def land(
    run: Invocation,
    change_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Several land as one batch.", autocompletion=open_ids)
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Land every accepted change.")] = False,
    message: Annotated[str | None, typer.Option("--message", "-m", help="The commit message.")] = None,
    dry_run: DryRun = False,
    resume: Annotated[bool, typer.Option("--resume", help="Finish a Land that was cut short.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Take back a Land that was cut short.")] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="ID", help="Take a landed change back, and open it again.")
    ] = None,
    jobs: Jobs = None,
    on: On = None,
    yes: Yes = False,
) -> Json:
    """Prove the merged tree, move the target to it, update the specs and archive the contract."""
    from changeloop.land import landing
    from changeloop.land import undo as undoing

    undoes = undo is not None
    if sum((every, resume, abort, undoes)) > 1 or (change_ids and (every or undoes)) or (dry_run and (resume or abort)):
        raise Invalid(
            "usage", "These options do not go together.", "Give ids, or one of --all, --resume, --abort and --undo."
        )
    project = run.project
    bench = Bench(project, jobs=jobs, elsewhere=_cluster(run, on))
    if undo is not None:
        return undoing.undo(
            bench, undo, lambda level: _consent_to_undo(run, undo, level, yes=yes), message=message, dry_run=dry_run
        )
    if resume or abort:
        return _together(landing.resume(project) if resume else landing.abort(project), as_list=False)
    names = landing.accepted(project) if every else change_ids or [register.load(project, None).id]
    if message is not None and (len(names) > 1 or not message.strip()):
        raise Invalid(
            "usage", "`--message` needs some text, and one change.", "Land them one at a time, or leave it out."
        )
    if (yes or person.is_at_terminal()) and not dry_run:
        for name in names:
            if states.status(project, name)["state"] == "proven":
                decisions.offer_acceptance(run, name, yes=yes)
    return _together(landing.land(bench, names, message=message, dry_run=dry_run), as_list=every)


def _consent_to_undo(run: Invocation, change_id: str, level: str, *, yes: bool) -> None:
    """Asking for an undo is the consent, where `--yes` would do and no agent host is in sight."""
    if level != "none":
        is_plain = level == "unattended" and not person.is_at_terminal()
        who = person.present(run, f"cl land --undo {change_id}", yes=yes or is_plain, least=unsigned(level))
        if level != "unattended":
            person.confirm(who, f"Take {change_id} back?", list)


def _together(results: dict[str, Json | Refusal], *, as_list: bool) -> Json:
    if len(results) == 1 and not as_list:
        [result] = results.values()
        if isinstance(result, Refusal):
            raise result
        return result
    answer = {
        "changes": [
            _with_error(name, result) if isinstance(result, Refusal) else result for name, result in results.items()
        ]
    }
    if refused := {name: result for name, result in results.items() if isinstance(result, Refusal)}:
        first = next(iter(refused.values()))
        message = f"{listing(refused, 10)} did not land."
        raise Refusal("not-all-landed", message, first.fix).showing(answer | {"next": first.answer.get("next")})
    return answer | {"next": None}


def _with_error(name: str, refusal: Refusal) -> Json:
    blank: Json = {
        "change": name,
        "state": "building",
        "risk": None,
        "sandbox": None,
        "target": "",
        "checks": [],
        "claims": [],
        "findings": [],
    }
    error = {"code": refusal.code, "message": refusal.message, "fix": refusal.fix}
    return blank | refusal.answer | {"error": error | {"problems": [problem._asdict() for problem in refusal.problems]}}
