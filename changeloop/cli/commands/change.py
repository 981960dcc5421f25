"""`cl change`: the life of a change."""

import os
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import typer

from changeloop.change import closing, deciding, opening, registry, review_diff, status
from changeloop.change.answers import ChangeList, ChangeStatus, Step
from changeloop.change.starting import Request
from changeloop.cli import text, views
from changeloop.cli.command import EVERY_DAY, ChangeId, command, group
from changeloop.cli.invocation import Invocation
from changeloop.contract import kinds
from changeloop.driving import processes
from changeloop.errors import Invalid
from changeloop.land import sync as syncing
from changeloop.land import take as taking
from changeloop.land.conflicts import Choice
from changeloop.store.codec import Inline, Omittable

change = group("change", "Start a change with `cl change new ID --why ...`, and manage it.", EVERY_DAY)

Specs = Annotated[list[str] | None, typer.Option(metavar="CAPABILITY", help="Start a delta spec. May be repeated.")]
Target = Annotated[str | None, typer.Option(metavar="BRANCH", help="Where it lands. Default: the one checked out.")]
Ours = Annotated[list[str] | None, typer.Option(metavar="PATH", help="Resolve its conflict with this change's side.")]
Theirs = Annotated[list[str] | None, typer.Option(metavar="PATH", help="Resolve its conflict with the target's side.")]
AsItIs = Annotated[list[str] | None, typer.Option(metavar="PATH", help="Resolve its conflict with the file as it is.")]


def _opened(described: ChangeStatus) -> Iterator[str]:
    yield views.headline(described)
    yield f"  sandbox   {described.sandbox}"
    yield from (f"  {name:<8}  {path}" for name, path in (described.repositories or {}).items())
    yield f"  contract  {kinds.contract_folder(described.change)}/ in the sandbox"


@command(change, "new", _opened)
def new(
    run: Invocation,
    change_id: Annotated[str, typer.Argument(metavar="ID", help="Lower-case letters, digits and hyphens.")],
    why: Annotated[str, typer.Option(help="The problem that it solves.")] = "",
    spec: Specs = None,
    target: Target = None,
    source: Annotated[str | None, typer.Option("--from", metavar="REF", help="Bring in an existing branch.")] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="ID", help="Build on an open change, and land after it.")
    ] = None,
    take: Annotated[
        bool, typer.Option("--take", help="Move the checkout's uncommitted work in, even once it is open.")
    ] = False,
    here: Annotated[
        bool, typer.Option("--here", help="Use this linked worktree and its branch as the sandbox.")
    ] = False,
    kept: Annotated[
        bool, typer.Option("--kept", help="Write the claim that every test that passed still passes.")
    ] = False,
) -> ChangeStatus:
    """Make a branch, a sandbox and a contract. An existing openspec/changes/ID is adopted."""
    request = Request(change_id, why, spec or (), target, source, parent, here, kept)
    if here and (take or source):
        raise Invalid("usage", "With `--here`, the work stays where it is.", "Leave `--take` and `--from` out.")
    return (taking.new if take else opening.new)(run.project, request)


@command(change, "list", views.changes)
def list_changes(
    run: Invocation, every: Annotated[bool, typer.Option("--all", help="Closed ones too.")] = False
) -> ChangeList:
    """List the open changes."""
    changes = (registry.all_changes if every else registry.open_changes)(run.project)
    return ChangeList([status.status_of(run.project, each, tolerant=True) for each in changes])


class Shown(NamedTuple):
    status: Inline[ChangeStatus]
    contract: Omittable[dict[str, str]] = None
    files: Omittable[list[str]] = None
    amendment: str | None = None

    @property
    def next(self) -> Step | None:
        return self.status.next


def _shown(answer: Shown | ChangeStatus) -> Iterator[str]:
    shown = answer if isinstance(answer, Shown) else Shown(answer)
    yield from views.change(shown.status)
    if shown.contract and shown.status.state != "draft":
        yield f"  sandbox  {shown.status.sandbox}"
    files = "\n".join(map(text.one_line, shown.files or ()))
    sections = {**(shown.contract or {}), "files": files, "the contract since its approval": shown.amendment}
    for title, content in sections.items():
        if content:
            yield from ("", text.paint(text.one_line(title), "bold"), *text.indented(content.rstrip(), "  "))


@command(change, "show", _shown)
def show(run: Invocation, change_id: ChangeId = None) -> Shown:
    """Show a change's contract, the files it touches, and its state."""
    described = status.of_named(run.project, change_id)
    if not described.snapshot:
        return Shown(described)
    seen, _ = deciding.look(run.project, described.change)
    contract = review_diff.contract_files(run.project, seen.position)
    amendment = review_diff.contract_since_approval(run.project, seen)
    return Shown(described, contract, seen.position.work, amendment or None)


def _validated(described: ChangeStatus) -> Iterator[str]:
    yield f"The contract of {described.change} is {'not valid' if described.problems else 'valid'}."
    yield from views.problems([*described.problems, *(described.warnings or ())])


@command(change, "validate", _validated)
def validate(run: Invocation, change_id: ChangeId = None) -> ChangeStatus:
    """Check the contract, and run nothing."""
    seen, described = deciding.look(run.project, change_id, "valid")
    return described._replace(warnings=seen.position.contract.warnings)


@command(change, "sync", views.change)
def sync(
    run: Invocation,
    change_id: ChangeId = None,
    ours: Ours = None,
    theirs: Theirs = None,
    resolved: AsItIs = None,
    target: Annotated[str | None, typer.Option(metavar="BRANCH", help="Move its own work onto that branch.")] = None,
) -> ChangeStatus:
    """Commit the sandbox, and bring in the target or the parent. Run it again to conclude a conflict."""
    given: dict[Choice, list[str] | None] = {"ours": ours, "theirs": theirs, "resolved": resolved}
    choices: dict[str, Choice] = {}
    for choice, paths in given.items():
        for path in paths or ():
            if choices.setdefault(os.path.normpath(path), choice) != choice:
                raise Invalid("usage", f"{path} is resolved in two ways.", "Name it with only one of the options.")
    return syncing.sync(run.project, change_id, choices, target)


@command(change, "amend", _shown)
def amend(
    run: Invocation,
    why: Annotated[str, typer.Option("--why", "--reason", help="Why the contract had to change.")],
    change_id: ChangeId = None,
) -> Shown | ChangeStatus:
    """Record why an approved contract was edited."""
    if not why.strip():
        raise Invalid("usage", "An amendment needs a reason.", 'Give it with `--why "..."`.')
    seen, described = deciding.look(run.project, change_id, "valid")
    if described.error:
        return described
    deciding.amend(run.project, seen, why)
    described = status.of_named(run.project, seen.id)
    return Shown(described, amendment=review_diff.contract_since_approval(run.project, seen))


@command(change, "abandon", views.change)
def abandon(run: Invocation, change_id: ChangeId = None) -> ChangeStatus:
    """Put a change away. Its work is kept under a ref."""
    processes.refuse_if_driven(run.project, f"cl change abandon {registry.load(run.project, change_id).id}")
    return closing.abandon(run.project, change_id)


@command(change, "restore", _opened)
def restore(run: Invocation, change_id: ChangeId = None) -> ChangeStatus:
    """Bring back an abandoned change, or the last snapshot of a deleted sandbox."""
    return closing.restore(run.project, change_id)
