"""`status` and `prove` in their plain forms, which need no argument parser."""

from changeloop.cli import views
from changeloop.cli.invocation import Invocation


def status(run: Invocation, change_id: str | None = None) -> int:
    from changeloop.change.status import status

    run.about(change_id)
    return run.respond(lambda: status(run.project, change_id), views.status)


def prove(run: Invocation, change_id: str | None = None) -> int:
    from changeloop.change.proving import prove

    run.about(change_id)
    return run.respond(lambda: prove(run.project, change_id), views.status)


PLAIN = {"status": status, "prove": prove}
