"""The one function that derives a change's state, which `status`, `prove`, `accept` and `land` share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from changeloop.change import attempts, budget, conduct, signatures, standing
from changeloop.change.decisions import BY_POLICY, Decisions, reaches, unsigned
from changeloop.change.governing import governing
from changeloop.change.position import Position
from changeloop.change.risk import Risk, risk_of
from changeloop.contract import kinds
from changeloop.contract.contract import faults
from changeloop.errors import Problem, listing
from changeloop.proof import verdict
from changeloop.proof.bench import Bench
from changeloop.proof.findings import Finding
from changeloop.proof.selectors import matching_any
from changeloop.proof.subject import OnBase, Own, Subject, diff_between
from changeloop.proof.verdict import Proof
from changeloop.store.project import Project
from changeloop.store.records import Json


class AtLand(NamedTuple):
    """A candidate, to be judged in place of the snapshot."""

    tree: str
    own_paths: Sequence[str]  # what this change touches in it; renames on the target can make that differ
    on_own_base: Mapping[str, OnBase]
    declared_elsewhere: Sequence[str]


class Assessment(NamedTuple):
    position: Position
    subject: Subject
    risk: Risk
    problems: list[Problem]
    proof: Proof
    decisions: Decisions
    least_level: str  # of an acceptance
    approval: Json | None
    acceptance: Json | None
    repeats: int
    over_budget: str

    @property
    def id(self) -> str:
        return self.position.change.id

    @property
    def state(self) -> str:
        if self.problems:
            return "draft"
        if self.proof.holds:
            return "accepted" if self.acceptance else "proven"
        statuses = {check.status for check in self.proof.checks}
        return "building" if self.proof.fails or ("missing" in statuses and "stale" not in statuses) else "stale"

    def blockers(self, *codes: str) -> list[Finding]:
        return [finding for finding in self.proof.findings if finding.blocking and (not codes or finding.code in codes)]


def assess(
    bench: Bench, position: Position, at_land: AtLand | None = None, decisions: Decisions | None = None
) -> Assessment:
    project, contract, policy = bench.project, position.contract, position.policy
    risk = risk_of(project, policy, contract.declared.risk, [*position.work, *(at_land.own_paths if at_land else ())])
    level: str = getattr(policy.acceptance, risk.tier)
    needs_person = contract.declared.retires or any(claim.check == kinds.HUMAN for claim in contract.claims)
    least = "unattended" if needs_person and level == "none" else level
    decisions = decisions or Decisions(position.change)
    waivers = decisions.waivers(unsigned(level))
    ruling = decisions.on_result(position.identity)
    accepted = _acceptance(project, position, decisions, ruling, least)
    approval = decisions.on_contract("approve", contract.digest)
    if not approval or not reaches(approval["level"], unsigned(level)):
        approval = BY_POLICY if level == "none" else None

    config, config_findings, problems = governing(project, position, waivers)
    question = ("faults", contract.change, contract.digest, position.base.tree, config, position.work)
    problems += (Problem(*row) for row in project.remember(question, lambda: faults(contract, config, position.work)))
    subject = Subject(
        position.change.id, position.tree, position.base, position.diff, config, contract, risk.checks, waivers,
        position.sandbox.path, risk.tier, Own(position.base.tree, position.tree, position.identity), bool(accepted),
    )  # fmt: skip
    if at_land:
        subject = subject._replace(
            tree=at_land.tree,
            base=position.target,
            diff=diff_between(project, position.target.tree, at_land.tree),
            at_land=True,
            on_own_base=at_land.on_own_base,
            declared_elsewhere=at_land.declared_elsewhere,
        )
    proof = verdict.NOTHING if problems or position.change.conflict else verdict.judge(bench, subject)
    findings = [*config_findings, *conduct.findings_of(project, position, config, risk), *proof.findings]
    findings += standing.orphans(project, subject.base.tree, contract, proof.declared_edits)
    findings += _of_declared_edits(position, proof)
    findings += _of_decisions(position, decisions, risk, approval, ruling) if not problems else ()
    proof = proof._replace(findings=waivers.applied_to(findings))
    repeats = attempts.count(bench, position.change.id, proof) if proof.fails and not at_land else 0
    proof = proof._replace(findings=proof.findings + attempts.finding(repeats))
    over_budget = "" if proof.holds else budget.overrun(project, position.change.id, policy)
    acceptance = accepted or (BY_POLICY if least == "none" else None)
    return Assessment(
        position, subject, risk, problems, proof, decisions, least, approval, acceptance, repeats, over_budget
    )


def _acceptance(
    project: Project, position: Position, decisions: Decisions, ruling: Json | None, least: str
) -> Json | None:
    if not ruling or ruling["kind"] != "accept":
        return None
    if ruling["level"] == "signed" and signatures.fault_of(
        project, position, ruling["signature"], decisions.standing_waivers()
    ):
        ruling = ruling | {"level": "terminal", "signature": None}  # it was typed at one all the same
    return ruling if reaches(ruling["level"], least) else None


def _of_declared_edits(position: Position, proof: Proof) -> Iterator[Finding]:
    look = "See that this is meant before you accept."
    for retirement in position.contract.declared.retires:
        yield Finding(
            "test-retired", retirement.test, f"The change retires {retirement.test}: {retirement.why}", look, False
        )
    retired = matching_any((retirement.test for retirement in position.contract.declared.retires), proof.declared_edits)
    if changed := [test.id for test in proof.declared_edits if test not in retired]:
        yield Finding("test-changed", "", f"A claim changes what the existing {listing(changed)} expects.", look, False)


def _of_decisions(
    position: Position, decisions: Decisions, risk: Risk, approval: Json | None, ruling: Json | None
) -> Iterator[Finding]:
    change_id, digest = position.change.id, position.contract.digest
    if ruling and ruling["kind"] == "reject":
        message = f"{ruling['by']} rejected this: {ruling['reason']}"
        yield Finding("rejected", "", message, "Change the work as they ask, then prove it again.")
    if decisions.last("approve") and not decisions.on_contract("approve", digest):
        if amendment := decisions.on_contract("amend", digest):
            message = f"The contract was amended after its approval: {amendment['why']}"
            yield Finding("amended", "", message, "Read the contract's diff before you accept.", False)
        else:
            fix = f'Take the edit back, or record it with `cl change amend {change_id} --why "..."`.'
            yield Finding("contract-edited", "", "The contract was edited after its approval.", fix)
            return
    if risk.tier == "high" and not approval:
        reason = risk.reasons[0]
        message = f"At high risk ({', '.join(filter(None, reason[1:]))}), a person must approve the contract."
        yield Finding("approval-needed", "", message, f"Ask a person to run `cl approve {change_id}`.")
