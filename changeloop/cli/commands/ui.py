"""`cl ui`."""

import os
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, NamedTuple

import typer

from changeloop.cli import person, text
from changeloop.cli.command import EVERY_DAY, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.ui import serving
from changeloop.ui.access import Access
from changeloop.ui.messages import Viewer

_BROWSER_SECONDS = 30  # others can list a browser's command line, so the link in it soon expires

Port = Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="The port. Default: the project's own.")]


class Served(NamedTuple):
    port: int
    read_only: bool


@command(root, "ui", lambda _: [], EVERY_DAY)
def ui(
    run: Invocation,
    port: Port = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Serve a page that cannot decide.")] = False,
) -> Served:
    """Review, decide and land on a local web page, until Ctrl-C. Without a person at a terminal it is read-only."""
    home, viewer = run.project.home, _viewer(run, read_only=read_only)
    # A link that can decide goes to the terminal, wherever the output is sent.
    stream = sys.stderr if viewer.name or run.as_json else sys.stdout

    def say(line: str) -> None:
        text.emit([text.harmless(line)], stream)

    if not viewer.name:
        port = port or 0  # the project's own stays free for the page that has the drafts
    with serving.listen(port, home) as listener:
        port = listener.getsockname()[1]
        access = Access(port, say)
        say(f"You decide as {viewer.name}." if viewer.name else f"The page is read-only. {viewer.why_read_only}")
        say(f"Open {access.link()}")
        if os.isatty(0):
            say("The link works once. Enter prints another, and Ctrl-C stops the page.")
            threading.Thread(target=_offer_links, args=(access, say), daemon=True).start()
        if not no_open and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=(access.link(_BROWSER_SECONDS),), daemon=True).start()
        serving.serve(listener, access, home, viewer)
    return Served(port, not viewer.name)


def _viewer(run: Invocation, *, read_only: bool) -> Viewer:
    if read_only:
        return Viewer(why_read_only="It was started with `--read-only`.")
    try:
        return Viewer(person.present(run, "cl ui", yes=False, least="terminal").by)
    except Refusal as refusal:
        if refusal.code == "needs-person":
            return Viewer(why_read_only="To decide, a person runs `cl ui` at their own terminal.")
        return Viewer(why_read_only=f"{refusal.message} {refusal.fix}")


def _offer_links(access: Access, say: Callable[[str], None]) -> None:
    with suppress(OSError):
        # Reading would stop a job in the background.
        while os.tcgetpgrp(0) == os.getpgrp() and os.read(0, 1024):
            say(f"Open {access.link()}")


def _has_a_screen() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    return sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
