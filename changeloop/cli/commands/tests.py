"""`cl tests`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.change.known_tests import KnownTests, known_tests
from changeloop.cli import text
from changeloop.cli.command import LOOKING, ChangeId, command, root
from changeloop.cli.invocation import Invocation

Check = Annotated[str | None, typer.Option(metavar="NAME", help="Only this check's.")]
Match = Annotated[str | None, typer.Option(metavar="SELECTOR", help="Only those that a claim's selector would name.")]


def _view(answer: KnownTests) -> Iterator[str]:
    several = len({test.check for test in answer.tests}) > 1
    for test in answer.tests:
        outcome = "" if test.outcome == "pass" else f"  ({text.word(test.outcome)})"
        yield f"{test.check + '  ' if several else ''}{text.one_line(test.id, 1000)}{outcome}"


@command(root, "tests", _view, LOOKING)
def list_tests(run: Invocation, change_id: ChangeId = None, check: Check = None, match: Match = None) -> KnownTests:
    """List the test ids that a claim can name."""
    return known_tests(run.project, change_id, check, match)
