"""`cl doctor`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from changeloop.cli import text
from changeloop.cli.command import LOOKING, command, root
from changeloop.cli.invocation import Invocation
from changeloop.maintenance.doctor import HealthReport, check_health

Fix = Annotated[bool, typer.Option("--fix", help="Repair what can be repaired without loss.")]
FreezeOnDrift = Annotated[bool, typer.Option("--freeze-on-drift", help="Freeze agents if their hooks were edited.")]


def _view(answer: HealthReport) -> Iterator[str]:
    for finding in answer.findings:
        first, *rest = finding.message.split("\n")
        yield f"{text.word('fixed' if finding.fixed else finding.level)}  {first}"
        if finding.fix and not finding.fixed:
            rest.append(finding.fix)
        yield from (f"    {line}" for line in rest)
    if gate := answer.weakest_gate:
        yield f"{text.paint('weakest gate', 'yellow')}  {text.one_line(gate.message, 600)}"
        yield f"    {text.one_line(gate.fix, 600)}"


@command(root, "doctor", _view, LOOKING)
def doctor(run: Invocation, fix: Fix = False, freeze_on_drift: FreezeOnDrift = False) -> HealthReport:
    """Find and explain broken states, and name the weakest gate with the edit that fixes it."""
    return check_health(run.project, fix=fix, freeze_on_drift=freeze_on_drift)
