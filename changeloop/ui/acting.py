"""What a person does on the page, through the same functions as the commands."""

from collections.abc import Callable, Iterator
from functools import partial

from changeloop.change import asking, commenting, deciding, gate, proving, registry, review_diff, words
from changeloop.change.answers import ChangeStatus
from changeloop.change.evaluation import Evaluation
from changeloop.errors import Refusal
from changeloop.land import landing, undo
from changeloop.proof.findings import PAGE, Decision
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.verdict import FAILING
from changeloop.report.attention import needing_attention
from changeloop.report.case import redactor_of
from changeloop.report.exhibits import cleaned
from changeloop.store.project import Project
from changeloop.ui import seen_files, showing
from changeloop.ui.messages import Act, Outcome, Verb, Viewer


def act(project: Project, viewer: Viewer, asked: Act) -> Outcome:
    assert viewer.name
    outcome = _ACTS[asked.verb](project, Decision(viewer.name, "terminal", via=PAGE), asked)
    return outcome._replace(details=[*outcome.details, *dict.fromkeys(project.progress.notes)])


def _look(project: Project, asked: Act, needed: gate.Stage | None = None) -> Evaluation:
    seen, described = deciding.look(project, asked.change, needed, may_approve=True)
    showing.require(seen, asked.shown)
    if error := described.error:
        raise Refusal(error.code, error.message, error.fix, error.problems)
    return seen


def _accept(project: Project, person: Decision, asked: Act) -> Outcome:
    seen = _look(project, asked, "proven")
    deciding.accept(project, seen, person)
    review_diff.note_look(project, seen.position)
    return Outcome(f"{seen.id} is accepted.")


def _approve(project: Project, person: Decision, asked: Act) -> Outcome:
    deciding.approve(project, _look(project, asked, "valid"), person)
    return Outcome("The contract is approved.")


def _reject(project: Project, person: Decision, asked: Act) -> Outcome:
    words.check(asked.text, "reason")
    seen = _look(project, asked)
    deciding.reject(project, seen, person, asked.text.strip())
    review_diff.note_look(project, seen.position)
    return Outcome(f"{seen.id} is sent back.")


def _waive(project: Project, person: Decision, asked: Act) -> Outcome:
    words.check(asked.text, "reason")
    seen = _look(project, asked, "valid")
    thing = deciding.waivable(seen, showing.path_of(asked.name))
    if thing.basis != asked.basis:
        raise showing.outdated(f"{thing.name} has changed since this page showed it.")
    deciding.waive(project, seen, person, thing, " ".join(asked.text.split()))
    return Outcome(f"{thing.name} is waived.")


def _revoke(project: Project, person: Decision, asked: Act) -> Outcome:
    seen = _look(project, asked)
    deciding.revoke(project, seen, person, deciding.revocable(seen, showing.path_of(asked.name)))
    return Outcome("The waiver is taken back.")


def _renew(project: Project, person: Decision, asked: Act) -> Outcome:
    deciding.renew(project, _look(project, asked).position.change, person)
    return Outcome(f"The budget is new. `cl run {asked.change}` starts an agent on it.")


def _answer(project: Project, person: Decision, asked: Act) -> Outcome:
    showing.require_snapshot(proving.workable(project, asked.change), asked.shown)
    asking.answer(project, asked.change, person, asked.number, asked.text)
    return Outcome("Your answer is recorded.")


def _comment(project: Project, person: Decision, asked: Act) -> Outcome:
    position = showing.as_shown(project, proving.workable(project, asked.change), asked.shown)
    side = position
    if asked.side == "old":
        side = position._replace(tree=position.base.tree)
    lines = commenting.lines_at(project, side, showing.path_of(asked.name), asked.line, asked.end_line)
    commenting.add(project, position, person, lines, asked.text)
    return Outcome("Your comment blocks the change until it has a reply.")


def _reply(project: Project, person: Decision, asked: Act) -> Outcome:
    commenting.reply(project, asked.change, asked.number, asked.text, person)
    return Outcome("Your reply is recorded.")


def _mark(project: Project, _: Decision, asked: Act) -> Outcome:
    version = asked.basis if asked.verb == "seen" else None
    seen_files.mark(project, registry.load_open(project, asked.change).id, asked.name, version)
    return Outcome("")


def _prove(project: Project, _: Decision, asked: Act) -> Outcome:
    return _outcome(project, proving.prove(project, asked.change), f"{asked.change} is proven.")


def _land(project: Project, _: Decision, asked: Act) -> Outcome:
    _look(project, asked)
    project.progress.note("Merging it with its target, and proving that tree.")
    vet = partial(showing.require, shown=asked.shown)  # again, since it may have waited for another Land
    [status] = landing.land(Scheduler(project), [asked.change], vet=vet)
    return _outcome(project, status, f"{status.change} has landed on {status.target}.")


def _undo(project: Project, _: Decision, asked: Act) -> Outcome:
    def require_that_landing(_level: str) -> None:
        ending = registry.load(project, asked.change).ending
        if not ending or ending.commit != asked.shown.snapshot:
            raise showing.outdated(f"{asked.change} has landed again since this page showed it.")

    project.progress.note("Taking it out of its target, and checking that tree.")
    status = undo.undo(Scheduler(project), asked.change, require_that_landing)
    return _outcome(project, status, f"{status.change} is taken back, and open again.")


def _resume(project: Project, _: Decision, asked: Act) -> Outcome:
    for status in landing.resume(project) if asked.verb == "resume" else landing.abort(project):
        if status.error:
            return _outcome(project, status, "")
    return Outcome("No Land is unfinished now.")


def _outcome(project: Project, status: ChangeStatus, success: str) -> Outcome:
    if not status.error:
        return Outcome(success)
    outcome = Outcome.of(status.error)
    return outcome._replace(details=list(map(redactor_of(project), (*outcome.details, *_causes(status)))))


def _causes(status: ChangeStatus) -> Iterator[str]:
    yield from (item.message for item in needing_attention(status) if item.blocks)
    yield from (cleaned(check.log_tail) for check in status.checks if check.status in FAILING and check.log_tail)


_ACTS: dict[Verb, Callable[[Project, Decision, Act], Outcome]] = {
    "accept": _accept,
    "approve": _approve,
    "reject": _reject,
    "waive": _waive,
    "revoke": _revoke,
    "renew": _renew,
    "answer": _answer,
    "comment": _comment,
    "reply": _reply,
    "seen": _mark,
    "unseen": _mark,
    "prove": _prove,
    "land": _land,
    "undo": _undo,
    "resume": _resume,
    "abort": _resume,
}
