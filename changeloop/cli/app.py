"""All commands, and the handling of bad usage."""

import os
import pkgutil
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from changeloop import __version__
from changeloop.cli import commands
from changeloop.cli.command import root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid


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


def load(args: Sequence[str] = ()) -> Any:
    """The application, with just the command that the arguments name, or else with them all."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in set(names).intersection(args[:1]) or names:
        import_module(f"{commands.__name__}.{name}")
    application = typer.main.get_command(root)
    _tidy_help(application, None)
    return application


def usage_of(argument: Any) -> str:
    """Only its name can say which words of an argument may be left out, as `[ID] TEXT` does."""
    name: str = argument.metavar or argument.name.upper()
    return name if argument.required or "[" in name else f"[{name}]"


def _tidy_help(command: Any, parent: Any) -> None:
    """Typer shows Python's types, even `<bool>` after a flag, and puts its own brackets around an argument."""
    context = command.context_class(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
        elif parameter.param_type_name == "argument":
            parameter.get_usage_pieces = lambda ctx, argument=parameter: [usage_of(argument)]
            if parameter.metavar:
                parameter.display_type_rich = lambda ctx: None
        elif not parameter.metavar:
            parameter.metavar = "TEXT"
    for subcommand in getattr(command, "commands", {}).values():
        _tidy_help(subcommand, context)


def main(run: Invocation, args: list[str]) -> int:
    # For completion, the shell passes the command line in the environment.
    completing = os.environ.get("COMP_WORDS") or os.environ.get("_TYPER_COMPLETE_ARGS", "")
    try:
        code = load(args or completing.split()[1:]).main(args, prog_name="cl", standalone_mode=False, obj=run)
    except typer.TyperException as error:
        return run.respond(partial(_bad_usage, error), lambda _: [])
    return code if isinstance(code, int) else 0


def _bad_usage(error: typer.TyperException) -> NoReturn:
    context = getattr(error, "ctx", None)
    raise Invalid("usage", error.format_message(), f"See `{context.command_path if context else 'cl'} --help`.")
