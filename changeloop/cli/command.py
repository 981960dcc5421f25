"""The Typer application, and the decorator by which a function becomes a command with `--json`."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

from changeloop.change import registry
from changeloop.cli.invocation import Invocation, View
from changeloop.errors import Invalid, Refusal
from changeloop.store.project import Project

Function = TypeVar("Function", bound=Callable[..., object])

EVERY_DAY, A_CHANGE, LOOKING, AGENTS, TEAMS = "Every day", "A change", "Looking", "Agents", "Teams"
_ABOUT_A_CHANGE = ("new", "status", "prove", "accept", "approve", "reject", "land", "deliver", "sync", "run")
_FIRST = "init change status prove accept land ui approve reject waive spec tests report"


def open_ids(incomplete: str) -> list[str]:
    """For the shell's completion, where a failure is best silent."""
    with suppress(Refusal, OSError):
        return [change.id for change in registry.open_changes(Project(Path.cwd())) if change.id.startswith(incomplete)]
    return []


ChangeId = Annotated[
    str | None,
    typer.Argument(metavar="ID", help="The change. Inside a sandbox it may be left out.", autocompletion=open_ids),
]
Yes = Annotated[
    bool, typer.Option("--yes", help="Decide without a terminal. Recorded as unattended; refused under an agent host.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=64, metavar="N", help="Run at most N checks at once.")
]
Only = Annotated[str | None, typer.Argument(metavar="ID", help="Only those of this change.")]
Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=1, metavar="N", help="Only the last N. Default: 50, or all with --json."),
]
HostName = Annotated[str, typer.Argument(metavar="HOST", help="claude, codex, cursor, gemini or antigravity.")]
Message = Annotated[str | None, typer.Option("--message", "-m", help="The commit message.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Days = Annotated[int | None, typer.Option(min=1, max=36500, metavar="N", help="Measure only the last N days.")]
Remote = Annotated[str | None, typer.Option(metavar="NAME", help="The git remote. Default: the only one, or origin.")]


class _EverydayFirst(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        first = [name for name in _FIRST.split() if name in self.commands]
        return first + sorted(self.commands.keys() - first)


root = typer.Typer(
    name="cl",
    cls=_EverydayFirst,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def limit_of(run: Invocation, limit: int | None) -> int | None:
    return limit or (None if run.as_json else 50)


def split_id(run: Invocation, words: list[str], count: int, form: str) -> tuple[str | None, list[str]]:
    """The change, which may be left out inside a sandbox, and the `count` words that follow it."""
    if len(words) not in (count, count + 1):
        raise Invalid("usage", f"That is {len(words)} arguments.", f"Run `{form}`, with the text in quotes.")
    change_id = words[0] if len(words) > count else None
    run.about(change_id)
    return change_id, words[len(words) - count :]


def group(name: str, summary: str, panel: str) -> typer.Typer:
    commands = typer.Typer(help=summary)
    root.add_typer(commands, name=name, rich_help_panel=panel)
    return commands


def command(parent: typer.Typer, name: str, view: View, panel: str | None = None) -> Callable[[Function], Function]:
    """The function takes the invocation first, and answers with a typed value, which `view` turns into lines."""

    def add(function: Function) -> Function:
        def call(context: typer.Context, as_json: bool, **options: Any) -> int:
            run: Invocation = context.obj
            run.as_json = as_json or context.find_root().params["as_json"]
            if name in _ABOUT_A_CHANGE:
                several = options.get("change_ids") or [None]
                run.about(options.get("change_id") or options.get("undo") or several[0])
            return run.respond(lambda: function(run, **options), view)

        _, *own = inspect.signature(function).parameters.values()
        context = inspect.Parameter("context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context)
        as_json = Annotated[bool, typer.Option("--json", help="Answer with one JSON object.")]
        flag = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=as_json)
        signature = inspect.Signature([context, *own, flag])
        call.__signature__ = signature  # type: ignore[attr-defined]
        call.__annotations__ = {each.name: each.annotation for each in signature.parameters.values()}
        parent.command(name, help=inspect.getdoc(function), rich_help_panel=panel)(call)
        return function

    return add
