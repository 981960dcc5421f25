"""`cl change`: the life of a change."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change import answer, deciding, looks, register, status
from changeloop.cli import text, views
from changeloop.cli.commands import EVERY_DAY, ChangeId, command, group
from changeloop.cli.invocation import Invocation, problem_lines
from changeloop.contract import kinds
from changeloop.errors import Invalid
from changeloop.store.records import Json

change = group("change", "Start a change with `cl change new ID --why ...`, and manage it.", EVERY_DAY)


def _opened(described: Json) -> Iterator[str]:
    yield views.headline(described)
    yield f"  sandbox   {described['sandbox']}"
    yield from (f"  {name:<8}  {path}" for name, path in described.get("repositories", {}).items())
    yield f"  contract  {kinds.contract_folder(described['change'])}/ in the sandbox"


@command(change, "new", _opened)
def new(
    run: Invocation,
    change_id: Annotated[str, typer.Argument(metavar="ID", help="Lower-case letters, digits and hyphens.")],
    why: Annotated[str, typer.Option(help="The problem that it solves.")] = "",
    spec: Annotated[
        list[str] | None, typer.Option(metavar="CAPABILITY", help="Start a delta spec. May be repeated.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="BRANCH", help="Where it lands. Default: the one checked out.")
    ] = None,
    source: Annotated[str | None, typer.Option("--from", metavar="REF", help="Bring in an existing branch.")] = None,
) -> Json:
    """Make a branch, a sandbox and a contract. An existing openspec/changes/ID is adopted."""
    from changeloop.change import opening

    return opening.new(run.project, change_id, why, capabilities=spec or (), target=target, source=source)


@command(change, "list", views.changes)
def list_changes(
    run: Invocation, every: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False
) -> Json:
    """List the open changes."""
    changes = (register.all_changes if every else register.open_changes)(run.project)
    return {"changes": [status.status_of(run.project, each, tolerant=True) for each in changes]}


def _shown(described: Json) -> Iterator[str]:
    yield from views.change(described)
    yield from [f"  sandbox  {described['sandbox']}"] if described["sandbox"] and described["state"] != "draft" else []
    for name, content in described.get("contract", {}).items():
        yield from ("", text.paint(text.one_line(name), "bold"), *text.indented(content.rstrip(), "  "))
    if described.get("files"):
        yield from ("", text.paint("files", "bold"), *(f"  {text.one_line(path)}" for path in described["files"]))
    if described.get("amendment"):
        yield from (
            "",
            text.paint("the contract since its approval", "bold"),
            *text.indented(described["amendment"], "  "),
        )


@command(change, "show", _shown)
def show(run: Invocation, change_id: ChangeId = None) -> Json:
    """Show a change's contract, the files it touches, and its state."""
    described = status.status_of(run.project, register.load(run.project, change_id))
    if "snapshot" not in described:
        return described
    seen, _ = deciding.look(run.project, described["change"])
    contract = looks.contract_files(run.project, seen.position)
    return described | {
        "contract": contract,
        "files": seen.position.work,
        "amendment": looks.contract_since_approval(run.project, seen) or None,
    }


def _validated(described: Json) -> Iterator[str]:
    yield f"The contract of {described['change']} is {'not valid' if described['problems'] else 'valid'}."
    yield from problem_lines([*described["problems"], *described.get("warnings", ())])


@command(change, "validate", _validated)
def validate(run: Invocation, change_id: ChangeId = None) -> Json:
    """Check the contract, and run nothing."""
    seen, described = deciding.look(run.project, change_id)
    deciding.require_contract(seen, described)
    return described | {"warnings": answer.problems(seen.position.contract.warnings)}


@command(change, "sync", views.change)
def sync(run: Invocation, change_id: ChangeId = None) -> Json:
    """Commit the sandbox, merge the target in and carry the deltas along. Run it again to conclude a conflict."""
    from changeloop.land.sync import sync

    return sync(run.project, change_id)


@command(change, "amend", views.change)
def amend(
    run: Invocation,
    why: Annotated[str, typer.Option("--why", "--reason", help="Why the contract had to change.")],
    change_id: ChangeId = None,
) -> Json:
    """Record why an approved contract was edited."""
    if not why.strip():
        raise Invalid("usage", "An amendment needs a reason.", 'Give it with `--why "..."`.')
    seen, described = deciding.look(run.project, change_id)
    deciding.require_contract(seen, described)
    deciding.amend(run.project, seen, why)
    return status.status(run.project, seen.id) | {"amendment": looks.contract_since_approval(run.project, seen)}


@command(change, "abandon", views.change)
def abandon(run: Invocation, change_id: ChangeId = None) -> Json:
    """Put a change away. Its work is kept under a ref."""
    from changeloop.change import closing

    return closing.abandon(run.project, change_id)


@command(change, "restore", _opened)
def restore(run: Invocation, change_id: ChangeId = None) -> Json:
    """Bring back an abandoned change, or the last snapshot of a deleted sandbox."""
    from changeloop.change import closing

    return closing.restore(run.project, change_id)
