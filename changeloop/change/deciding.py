"""Approving, accepting, rejecting and waiving: what must hold first, and what is recorded."""

from typing import NamedTuple

from changeloop.change import answer, attempts, budget, decisions, proving, signatures
from changeloop.change.assessment import Assessment, assess
from changeloop.change.decisions import Person
from changeloop.contract.config import redactor_for
from changeloop.errors import Invalid, Refusal, did_you_mean, listing
from changeloop.proof.bench import Bench
from changeloop.store.project import Project
from changeloop.store.records import Json

POLICY = Person(decisions.BY_POLICY["by"], decisions.BY_POLICY["level"])


class Waivable(NamedTuple):
    kind: str  # `check`, `claim` or `finding`
    name: str
    basis: str
    description: str


def look(project: Project, change_id: str | None) -> tuple[Assessment, Json]:
    """The change as a decision must see it, with nothing taken from the cache."""
    project.distrust_memos()
    bench = Bench(project)
    assessment = assess(bench, proving.workable(project, change_id))
    return assessment, answer.describe(bench, assessment)


def require_contract(assessment: Assessment, described: Json) -> None:
    if assessment.problems:
        raise Invalid.of("invalid-contract", assessment.problems).showing(described)


def require_proof(assessment: Assessment, described: Json) -> None:
    """A person may think better of their own rejection, so that alone does not stand in the way."""
    proof = assessment.proof
    others = [finding for finding in proof.findings if finding.code != "rejected"]
    if assessment.problems or not proof._replace(findings=others).holds:
        raise proving.not_proven(assessment).showing(described)


def level_of_tier(assessment: Assessment) -> str:
    level: str = getattr(assessment.position.policy.acceptance, assessment.risk.tier)
    return decisions.unsigned(level)


def accept(project: Project, seen: Assessment, person: Person) -> None:
    position = seen.position
    facts: Json = {"identity": position.identity, "snapshot": position.tree}
    if seen.least_level == "signed":
        facts["signature"] = signatures.sign_acceptance(project, position, seen.decisions.standing_waivers())
        person = person._replace(level="signed")
    decisions.record(project, position.change, "accept", person, **facts)


def reject(project: Project, seen: Assessment, person: Person, reason: str) -> None:
    position = seen.position
    decisions.record(
        project,
        position.change,
        "reject",
        person,
        identity=position.identity,
        snapshot=position.tree,
        reason=_kept(seen, reason),
    )
    attempts.start_over(project, seen.id)
    budget.renew(project, seen.id)


def approve(project: Project, seen: Assessment, person: Person) -> None:
    contract = seen.position.contract
    assert contract.tree
    project.pin(f"approved/{seen.id}", contract.tree)
    decisions.record(project, seen.position.change, "approve", person, contract=contract.digest, tree=contract.tree)


def amend(project: Project, seen: Assessment, why: str) -> None:
    digest = seen.position.contract.digest
    if not seen.decisions.last("approve"):
        raise Refusal(
            "not-approved", f"The contract of {seen.id} has not been approved.", "Until it is, edit it freely."
        )
    if seen.decisions.on_contract("approve", digest):
        raise Refusal(
            "not-amended", f"The contract of {seen.id} is as it was approved.", "Edit it first, then record why."
        )
    decisions.record(project, seen.position.change, "amend", None, contract=digest, why=_kept(seen, why))


def waivable(assessment: Assessment, name: str) -> Waivable:
    """What a name means. A finding also goes by its code, and `check:NAME` or `claim:NAME` settles a clash."""
    proof = assessment.proof
    things = [Waivable("check", c.name, c.job.key.digest, f"the check {c.name} ({c.status})") for c in proof.checks]
    things += (Waivable("claim", c.claim.id, c.basis, f"the claim {c.claim.id} ({c.status})") for c in proof.claims)
    things += (
        Waivable("finding", f.id, f.basis, f"{f.code}: {f.message}") for f in proof.findings if f.blocking or f.waiver
    )
    thing = _named(things, name)
    if not thing.basis:
        fix = next(finding.fix for finding in proof.findings if finding.id == thing.name)
        raise Refusal("not-waivable", f"{thing.name} cannot be waived.", fix)
    return thing


def revocable(assessment: Assessment, name: str) -> Waivable:
    given = assessment.decisions.standing_waivers()
    if not given:
        raise Invalid(
            "unknown-name", f"{assessment.id} has no waiver.", f"`cl status {assessment.id}` shows its state."
        )
    return _named([Waivable(*subject, waiver["basis"], " ".join(subject)) for subject, waiver in given.items()], name)


def waive(project: Project, seen: Assessment, person: Person, thing: Waivable, reason: str) -> None:
    decisions.record(
        project,
        seen.position.change,
        "waive",
        person,
        of=thing.kind,
        name=thing.name,
        basis=thing.basis,
        reason=_kept(seen, reason),
    )


def revoke(project: Project, seen: Assessment, person: Person, thing: Waivable) -> None:
    decisions.record(project, seen.position.change, "revoke", person, of=thing.kind, name=thing.name)


def _kept(seen: Assessment, words: str) -> str:
    """A person's words go to the ledger and the commit, and may hold something pasted."""
    return redactor_for(seen.position.policy)(words)


def _named(things: list[Waivable], name: str) -> Waivable:
    exact = [thing for thing in things if name in (thing.name, f"{thing.kind}:{thing.name}")]
    found = exact or [thing for thing in things if thing.kind == "finding" and thing.name.partition(":")[0] == name]
    if not found:
        raise Invalid(
            "unknown-name", f"Nothing here is called `{name}`.", did_you_mean(name, (thing.name for thing in things))
        )
    if len(found) > 1:
        names = (thing.name if thing.kind == "finding" else f"{thing.kind}:{thing.name}" for thing in found)
        raise Invalid("ambiguous-name", f"`{name}` could mean several things.", f"Name one of: {listing(names, 20)}.")
    return found[0]
