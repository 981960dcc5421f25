"""`cl hook`."""

from typing import Annotated

import typer

from changeloop.cli import hook
from changeloop.cli.command import AGENTS, HostName, root

Moment = Annotated[str, typer.Argument(metavar="[MOMENT]", help="tool, start or stop, where the event does not say.")]


@root.command("hook", rich_help_panel=AGENTS)
def answer_hook(host: HostName, moment: Moment = "") -> int:
    """Answer one event of a host, read from the standard input, in that host's protocol."""
    return hook.main(host, [moment])
