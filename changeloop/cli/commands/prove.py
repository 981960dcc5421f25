"""`cl prove`."""

from collections.abc import Iterable
from typing import Annotated, NamedTuple

import typer

from changeloop.change import branch_proof, proving
from changeloop.change.answers import ChangeStatus
from changeloop.cli import views
from changeloop.cli.cluster import On, executor_at
from changeloop.cli.command import EVERY_DAY, ChangeId, Jobs, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Error, Invalid
from changeloop.maintenance import init
from changeloop.proof.scheduler import Scheduler
from changeloop.report.markdown import pull_request_body
from changeloop.store.codec import Inline

Checks = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this check. May be repeated.")]
Audit = Annotated[bool, typer.Option("--audit-inputs", help="Also run each check on the whole tree, and compare.")]
Base = Annotated[str | None, typer.Option(metavar="REF", help="Judge this checkout against REF, without a change.")]


class Summary(NamedTuple):
    status: Inline[ChangeStatus]
    markdown: str

    @property
    def error(self) -> Error | None:
        return self.status.error


def _view(answer: ChangeStatus | Summary) -> Iterable[str]:
    return [*answer.markdown.splitlines(), ""] if isinstance(answer, Summary) else views.change(answer)


@command(root, "prove", _view, EVERY_DAY)
def prove(
    run: Invocation,
    change_id: ChangeId = None,
    check: Checks = None,
    rerun: Annotated[bool, typer.Option("--rerun", help="Run again even where a receipt would do.")] = False,
    audit_inputs: Audit = False,
    jobs: Jobs = None,
    on: On = None,
    base: Base = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="With `--base`: print a job summary.")] = False,
) -> ChangeStatus | Summary:
    """Run the checks that are stale, and judge the claims."""
    executor = executor_at(run, on)
    scheduler = Scheduler(run.project, only=check or (), rerun=rerun, audit=audit_inputs, jobs=jobs, executor=executor)
    if (base is not None and change_id) or (markdown and base is None):
        raise Invalid("usage", "These options do not go together.", "Give a change's id, or `--base REF`.")
    if base is None:
        return proving.prove(run.project, change_id, scheduler)
    status = branch_proof.prove(scheduler, base, init.proposed_config)
    return Summary(status._replace(next=None), pull_request_body(status)) if markdown else status
