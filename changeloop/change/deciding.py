"""Approving, accepting, rejecting and waiving: what each needs first, and what is recorded."""

from typing import NamedTuple

from changeloop.change import attempts, budget, decisions, gate, proving, reviewed, signatures, words
from changeloop.change.answers import ChangeStatus
from changeloop.change.describe import describe
from changeloop.change.evaluation import Evaluation, evaluate
from changeloop.change.record import Change
from changeloop.contract.schema import Level
from changeloop.errors import Error, Invalid, Refusal, did_you_mean, listing
from changeloop.proof.findings import PAGE, Decision
from changeloop.proof.scheduler import Scheduler
from changeloop.store.project import Project


class Waivable(NamedTuple):
    kind: str  # `check`, `claim` or `finding`
    name: str
    basis: str
    description: str


def look(
    project: Project, change_id: str | None, needed: gate.Stage | None = None, *, may_approve: bool = False
) -> tuple[Evaluation, ChangeStatus]:
    """The change as a decision must see it, with nothing from the cache. The status's error is what `needed` lacks."""
    project.cache.distrust()
    scheduler = Scheduler(project)
    seen = evaluate(scheduler, proving.workable(project, change_id))
    status = describe(scheduler, seen)
    if needed:
        status = status._replace(error=obstacle(seen, needed, may_approve=may_approve))
    return seen, status


def obstacle(seen: Evaluation, needed: gate.Stage, *, may_approve: bool = False) -> Error | None:
    # A person may think better of their own rejection, so that alone does not stand in the way.
    theirs = ("rejected", "approval-needed") if may_approve else ("rejected",)
    rest = seen.proof._replace(findings=[found for found in seen.proof.findings if found.code not in theirs])
    return gate.obstacle(seen._replace(proof=rest), needed) and gate.obstacle(seen, needed)


def level_of_tier(evaluation: Evaluation) -> Level:
    return decisions.unsigned(evaluation.position.policy.acceptance.at(evaluation.risk.tier))


def accept(project: Project, seen: Evaluation, person: Decision) -> None:
    position = seen.position
    facts: dict[str, object] = {"identity": position.identity, "snapshot": position.tree}
    if seen.least_level == "signed":
        if person.via == PAGE:
            message = "The policy asks for the level `signed` here, and the page is only `terminal`."
            raise Refusal("level-too-low", message, "Run `{command}` at your terminal.", command=f"cl accept {seen.id}")
        facts["signature"] = signatures.sign_acceptance(project, position, seen.decisions.waivers())
        person = person._replace(level="signed")
    if seen.blockers("approval-needed"):
        approve(project, seen, person._replace(level=decisions.unsigned(person.level)))
    decisions.record(project, position.change, "accept", person, **facts)


def reject(project: Project, seen: Evaluation, person: Decision, reason: str) -> None:
    position = seen.position
    facts = {"identity": position.identity, "snapshot": position.tree, "reason": _kept(project, seen, reason)}
    reviewed.keep(project, position)
    decisions.record(project, position.change, "reject", person, base=position.base.tree, **facts)
    attempts.start_over(project, seen.id)
    budget.renew(project, seen.id)


def renew(project: Project, change: Change, person: Decision) -> None:
    decisions.record(project, change, "renew", person)
    attempts.start_over(project, change.id)
    budget.renew(project, change.id)


def approve(project: Project, seen: Evaluation, person: Decision) -> None:
    contract = seen.position.contract
    assert contract.tree
    project.refs.pin(f"approved/{seen.id}", contract.tree)
    decisions.record(project, seen.position.change, "approve", person, contract=contract.digest, tree=contract.tree)


def amend(project: Project, seen: Evaluation, why: str) -> None:
    digest = seen.position.contract.digest
    if not seen.decisions.last("approve"):
        message = f"The contract of {seen.id} has not been approved."
        raise Refusal("not-approved", message, "Until it is, edit it freely.")
    if seen.decisions.on_contract("approve", digest):
        message = f"The contract of {seen.id} is as it was approved."
        raise Refusal("not-amended", message, "Edit it first, then record why.")
    decisions.record(project, seen.position.change, "amend", None, contract=digest, why=_kept(project, seen, why))


def waivables(evaluation: Evaluation) -> list[Waivable]:
    """Those without a basis can be named, but not waived."""
    proof = evaluation.proof
    things = [Waivable("check", c.name, c.job.key.digest, f"the check {c.name} ({c.status})") for c in proof.checks]
    things += (Waivable("claim", c.claim.id, c.basis, f"the claim {c.claim.id} ({c.status})") for c in proof.claims)
    findings = [finding for finding in proof.findings if finding.blocking or finding.waiver]
    things += (Waivable("finding", f.id, f.basis, f"{f.code}: {f.message}") for f in findings)
    return things


def waivable(evaluation: Evaluation, name: str) -> Waivable:
    """What a name means. A finding also goes by its code, and `check:NAME` or `claim:NAME` settles a clash."""
    thing = _named(waivables(evaluation), name)
    if not thing.basis:
        fix = next(finding.fix for finding in evaluation.proof.findings if finding.id == thing.name)
        raise Refusal("not-waivable", f"{thing.name} cannot be waived.", fix)
    return thing


def revocable(evaluation: Evaluation, name: str) -> Waivable:
    given = evaluation.decisions.waivers()
    if not given:
        message = f"{evaluation.id} has no waiver."
        raise Invalid("unknown-name", message, "`{command}` shows its state.", command=f"cl status {evaluation.id}")
    return _named([Waivable(*subject, waiver.basis, " ".join(subject)) for subject, waiver in given.items()], name)


def waive(project: Project, seen: Evaluation, person: Decision, thing: Waivable, reason: str) -> None:
    facts = {"of": thing.kind, "name": thing.name, "basis": thing.basis, "reason": _kept(project, seen, reason)}
    decisions.record(project, seen.position.change, "waive", person, **facts)


def revoke(project: Project, seen: Evaluation, person: Decision, thing: Waivable) -> None:
    decisions.record(project, seen.position.change, "revoke", person, of=thing.kind, name=thing.name)


def _kept(project: Project, seen: Evaluation, text: str) -> str:
    """A person's words go to the ledger and the commit, and may contain a pasted secret."""
    return words.cleaned(project, seen.position, text)


def _named(things: list[Waivable], name: str) -> Waivable:
    exact = [thing for thing in things if name in (thing.name, f"{thing.kind}:{thing.name}")]
    found = exact or [thing for thing in things if thing.kind == "finding" and thing.name.partition(":")[0] == name]
    if not found:
        fix = did_you_mean(name, (thing.name for thing in things))
        raise Invalid("unknown-name", f"Nothing here is called `{name}`.", fix)
    if len(found) > 1:
        names = (thing.name if thing.kind == "finding" else f"{thing.kind}:{thing.name}" for thing in found)
        raise Invalid("ambiguous-name", f"`{name}` could mean several things.", f"Name one of: {listing(names, 20)}.")
    return found[0]
