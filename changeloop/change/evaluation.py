"""The one function that derives a change's state, which `status`, `prove`, `accept` and `land` share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from changeloop.change import archive, attempts, budget, comments, lint, questions, rejections, signatures, stacks
from changeloop.change.answers import State
from changeloop.change.decisions import BY_POLICY, Decisions, Entry, reaches, unsigned
from changeloop.change.effective_config import effective_config
from changeloop.change.position import Position
from changeloop.change.risk import Risk, risk_of
from changeloop.contract import kinds
from changeloop.contract.contract import NO_CONTRACT, faults
from changeloop.contract.schema import Level
from changeloop.errors import Problem, listing
from changeloop.proof import verdict
from changeloop.proof.findings import Decision, Finding, Waivers
from changeloop.proof.judge import judge
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.selectors import matching_any
from changeloop.proof.subject import OnBase, Own, Subject, diff_between
from changeloop.proof.verdict import Proof
from changeloop.store.project import Project


class AtLand(NamedTuple):
    """A candidate, to be judged in place of the snapshot."""

    tree: str
    own_paths: Sequence[str]  # what this change touches in it; renames on the target can make that differ
    on_own_base: Mapping[str, OnBase]
    declared_elsewhere: Sequence[str]


class Evaluation(NamedTuple):
    position: Position
    subject: Subject
    risk: Risk
    problems: list[Problem]
    proof: Proof
    decisions: Decisions
    least_level: Level  # of an acceptance
    approval: Decision | None
    acceptance: Decision | None
    repeats: int
    over_budget: str
    awaited: str  # the parent, until it has landed
    stopped: str  # why `cl run` gave up on these files

    @property
    def id(self) -> str:
        return self.position.change.id

    @property
    def state(self) -> State:
        if self.problems:
            return "draft"
        if self.proof.passes:
            return "accepted" if self.acceptance else "proven"
        statuses = {check.status for check in self.proof.checks}
        if self.proof.fails or ("missing" in statuses and "stale" not in statuses):
            return "building"
        return "stale"

    def blockers(self, *codes: str) -> list[Finding]:
        return [finding for finding in self.proof.findings if finding.blocking and (not codes or finding.code in codes)]


def evaluate(
    scheduler: Scheduler, position: Position, at_land: AtLand | None = None, decisions: Decisions | None = None
) -> Evaluation:
    project, contract, policy = scheduler.project, position.contract, position.policy
    touched = [*position.work, *(at_land.own_paths if at_land else ())]
    risk = risk_of(project, policy, contract.declared.risk, touched, position.diff)
    level = policy.acceptance.at(risk.tier)
    decisions = decisions or Decisions.of(position.change)
    ruling = rejections.ruling_on(project, position, decisions)
    needs_person = contract.declared.retires or any(claim.check == kinds.HUMAN for claim in contract.claims)
    least: Level = "unattended" if (needs_person or ruling.is_reworded) and level == "none" else level
    waivers = Waivers(decisions.waivers(unsigned(level)))
    accepted = _acceptance(project, position, decisions, ruling.entry, least)
    approval = _approval(decisions, contract.digest, level)

    config, config_findings, problems = effective_config(project, position, waivers)
    question = ("faults", contract.change, contract.digest, position.base.tree, config, position.work)
    is_a_change = contract is not NO_CONTRACT  # otherwise it is a checkout, and nothing is decided or landed
    if is_a_change:
        problems += project.cache.remember(question, lambda: faults(contract, config, position.work))
    subject = Subject(
        position.change.id, position.tree, position.base, position.diff, config, contract, risk.checks, waivers,
        risk.tier, Own(position.base.tree, position.tree, position.identity), bool(accepted),
    )  # fmt: skip
    if not is_a_change:
        subject = subject._replace(own=None, at_land=True)
    if at_land:
        subject = subject._replace(
            tree=at_land.tree,
            base=position.target,
            diff=diff_between(project, position.target.tree, at_land.tree),
            at_land=True,
            on_own_base=at_land.on_own_base,
            declared_elsewhere=at_land.declared_elsewhere,
        )
    proof = verdict.NOTHING if problems or position.change.conflict else judge(scheduler, subject)
    findings = [*config_findings, *lint.findings_of(project, position, config, risk), *proof.findings]
    if not problems and not at_land:
        findings += _of_emptiness(position)
    findings += archive.orphans(project, subject.base.tree, contract, proof.declared_edits)
    findings += _of_declared_edits(position, proof)
    if is_a_change and not at_land:
        findings += stacks.findings_of(project, position)
    if is_a_change and not problems:
        findings += rejections.findings_of(position.change.id, ruling)
        findings += _of_approval(position, decisions, risk, approval)
    unanswered = [
        *questions.findings_of(position.change.id, decisions),
        *comments.findings_of(project, position, decisions),
    ]
    proof = proof._replace(findings=waivers.applied_to([*unanswered, *findings]))
    repeats = attempts.count(scheduler, position.change.id, proof) if proof.fails and not at_land else 0
    proof = proof._replace(findings=proof.findings + attempts.finding(repeats))
    over_budget = "" if proof.passes else budget.overrun(project, position.change.id, policy)
    acceptance = accepted or (BY_POLICY if least == "none" and is_a_change else None)
    parent = stacks.open_parent(project, position.change)
    return Evaluation(
        position, subject, risk, problems, proof, decisions, least, approval, acceptance, repeats, over_budget,
        parent.id if parent else "", budget.why_stopped(project, position.change.id, position.tree),
    )  # fmt: skip


def _approval(decisions: Decisions, digest: str, level: Level) -> Decision | None:
    entry = decisions.on_contract("approve", digest)
    if entry and reaches(entry.level, unsigned(level)):
        return entry.decision
    return BY_POLICY if level == "none" else None


def _acceptance(
    project: Project, position: Position, decisions: Decisions, ruling: Entry | None, least: Level
) -> Decision | None:
    if not ruling or ruling.kind != "accept":
        return None
    if ruling.level == "signed" and signatures.fault_of(project, position, ruling.signature, decisions.waivers()):
        ruling = ruling._replace(level="terminal")  # the person typed it at a terminal all the same
    return ruling.decision if reaches(ruling.level, least) else None


def _of_emptiness(position: Position) -> Iterator[Finding]:
    if not position.work and not position.contract.has_deltas:
        fix = f"Do the work in {position.sandbox.path}. Edits in any other checkout are not part of the change."
        yield Finding("no-work", "", "The change edits no file and no spec, so there is nothing to prove.", fix)


def _of_declared_edits(position: Position, proof: Proof) -> Iterator[Finding]:
    look = "See that this is meant before you accept."
    for retirement in position.contract.declared.retires:
        message = f"The change retires {retirement.test}: {retirement.why}"
        yield Finding("test-retired", retirement.test, message, look, blocking=False)
    retired = set(matching_any((each.test for each in position.contract.declared.retires), proof.declared_edits))
    if changed := [test.id for test in proof.declared_edits if test not in retired]:
        yield Finding("test-changed", "", f"A claim changes what the existing {listing(changed)} expects.", look, False)


def _of_approval(position: Position, decisions: Decisions, risk: Risk, approval: Decision | None) -> Iterator[Finding]:
    change_id, digest = position.change.id, position.contract.digest
    if decisions.last("approve") and not decisions.on_contract("approve", digest):
        if amendment := decisions.on_contract("amend", digest):
            message = f"The contract was amended after its approval: {amendment.why}"
            yield Finding("amended", "", message, "Read the contract's diff before you accept.", False)
        else:
            fix = f'Take the edit back, or record it with `cl change amend {change_id} --why "..."`.'
            yield Finding("contract-edited", "", "The contract was edited after its approval.", fix)
            return
    if risk.tier == "high" and not approval:
        reason = risk.reasons[0]
        message = f"At high risk ({', '.join(filter(None, reason[1:]))}), a person must approve the contract."
        yield Finding("approval-needed", "", message, f"Ask a person to run `cl approve {change_id}`.")
