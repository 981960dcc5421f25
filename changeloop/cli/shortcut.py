"""`status` and `prove` in their plain forms, which need no argument parser."""

from collections.abc import Sequence
from pathlib import Path

from changeloop.change import proving, status
from changeloop.cli import app, views
from changeloop.cli.invocation import Invocation


def main(start: str, args: Sequence[str]) -> int:
    """Any other command line goes to Typer."""
    run = Invocation(Path(start), as_json="--json" in args)
    command, *rest = [word for word in args if word != "--json"] or [""]
    if command not in ("status", "prove") or len(rest) > 1 or any(word.startswith("-") for word in rest):
        return app.main(run, list(args))
    act = status.status if command == "status" else proving.prove
    run.about(rest[0] if rest else None)
    return run.respond(lambda: act(run.project, run.change_id), views.status)
