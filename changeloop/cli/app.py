"""All commands, and the handling of bad usage."""

from functools import partial
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from changeloop import __version__
from changeloop.cli.commands import root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid

# Each registers its commands when it is imported.
for _module in (
    "loop",
    "changes",
    "decisions",
    "specs",
    "looking",
    "receipts",
    "report",
    "schemas",
    "demo",
    "agents",
    "teams",
):
    import_module(f"changeloop.cli.{_module}")


@root.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    directory: Annotated[str | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")] = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> int:
    """Proof before merge, for changes that AI coding agents write. `cl demo` shows the whole loop."""
    run: Invocation = context.obj
    if directory:
        run.go_to(directory)
    if version:
        raise typer.Exit(run.respond(lambda: {"changeloop": __version__}, lambda _: [f"changeloop {__version__}"]))
    if not context.invoked_subcommand:
        if run.as_json:
            raise typer.BadParameter("No command is given.")
        typer.echo(context.get_help())
    return 0


_command = typer.main.get_command(root)


def main(run: Invocation, args: list[str]) -> int:
    try:
        code = _command.main(args, prog_name="cl", standalone_mode=False, obj=run)
    except typer.TyperException as error:
        return run.respond(partial(_bad_usage, error), lambda _: [])
    return code if isinstance(code, int) else 0


def _bad_usage(error: typer.TyperException) -> NoReturn:
    context = getattr(error, "ctx", None)
    raise Invalid("usage", error.format_message(), f"See `{context.command_path if context else 'cl'} --help`.")
