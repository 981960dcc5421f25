"""An assessment as the JSON that `change new`, `status`, `prove`, `accept` and `land` all answer with."""

from collections.abc import Sequence

from changeloop.change import steps
from changeloop.change.assessment import Assessment
from changeloop.change.register import Change
from changeloop.errors import Problem
from changeloop.proof.bench import Bench
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict
from changeloop.proof.findings import Finding
from changeloop.proof.receipts import WORKTREE
from changeloop.proof.verdict import FAILING
from changeloop.store.files import tail_of
from changeloop.store.records import Json

_MOST_FAILURES = 20


def describe(bench: Bench, assessment: Assessment) -> Json:
    position, proof = assessment.position, assessment.proof
    described = bare(position.change, assessment.state, str(position.sandbox.path)) | {
        "why": position.contract.why or position.change.why,
        "risk": assessment.risk.tier,
        "risk_reasons": [{"rule": reason.rule, "path": reason.path} for reason in assessment.risk.reasons],
        "base": position.base.id,
        "snapshot": position.tree,
        "problems": problems(assessment.problems),
        "checks": [of_check(bench, check, str(position.sandbox.path)) for check in proof.checks],
        "claims": [_claim(assessment, claim) for claim in proof.claims],
        "findings": [finding(found) for found in sorted(proof.findings, key=lambda found: not found.blocking)],
        "approval": _decision(assessment.approval) if assessment.risk.tier == "high" else None,
        "acceptance": _decision(assessment.acceptance) if proof.holds else None,
        "next": steps.next_step(assessment),
    }
    if position.strands[1:]:
        described["repositories"] = {
            strand.member.name: str(strand.member.sandbox.path) for strand in position.strands[1:]
        }
    delivery = position.change.delivery
    if (
        delivery
        and delivery["pushed"] == position.identity
        and assessment.state == "accepted"
        and not assessment.subject.at_land
    ):
        described |= {
            "state": "delivered",
            "delivery": of_delivery(delivery),
            "next": steps.await_merge(assessment.id, delivery),
        }
    return described


def of_delivery(delivery: Json) -> Json:
    return {name: delivery[name] for name in ("remote", "branch", "url")} | {"commit": delivery["landed"]["commit"]}


def bare(change: Change, state: str, sandbox: str | None) -> Json:
    """The answer's shape, for a change whose sandbox cannot be judged."""
    known = {"change": change.id, "state": state, "risk": None, "sandbox": sandbox, "target": change.target}
    return known | {"why": change.why, "checks": [], "claims": [], "findings": [], "next": None}


def of_closed(change: Change) -> Json:
    ending = change.ending or {}
    evidence: Json = ending.get("answer", {})
    return bare(change, change.phase, None) | evidence | {"commit": ending.get("commit")}


def problems(found: Sequence[Problem]) -> list[Json]:
    return [problem._asdict() for problem in found]


def finding(found: Finding) -> Json:
    facts = {name: getattr(found, name) for name in ("id", "code", "blocking", "message", "fix")}
    return facts | {"place": found.place or None, "waiver": _decision(found.waiver)}


def of_check(bench: Bench, check: CheckVerdict, sandbox: str) -> Json:
    receipt = check.receipt.summary() if check.receipt else {}
    facts: Json = {"name": check.name, "status": check.status, "reused": check.reused, "why": check.why}
    facts |= {"note": check.note or None, "key": check.job.key.digest, "receipt": receipt.get("id")}
    facts |= {"seconds": receipt.get("seconds"), "counts": receipt.get("counts"), "waiver": _decision(check.waiver)}
    if check.status in FAILING:
        facts |= {"fix": check.job.check.fix, "also_on_base": check.also_on_base}
    if check.status in FAILING and check.receipt:
        log = bench.receipts(check.job.config).log_of(check.receipt)
        failures = [
            {
                "test": test.id,
                "file": test.file or None,
                "line": test.line,
                "also_on_base": test.id in check.red_on_base,
            }
            | {"message": test.message.replace(WORKTREE, sandbox)}
            for test in check.receipt.failures[:_MOST_FAILURES]
        ]
        remarks = [remark._asdict() for remark in check.receipt.remarks[:_MOST_FAILURES]]
        facts |= {
            "failures": failures,
            "remarks": remarks,
            "log": str(log),
            "log_tail": tail_of(log).replace(WORKTREE, sandbox),
        }
    return facts


def _claim(assessment: Assessment, verdict: ClaimVerdict) -> Json:
    claim = verdict.claim
    return {
        "id": claim.id,
        "status": verdict.status,
        "says": claim.says or claim.scenario,
        "scenarios": [scenario._asdict() for scenario in assessment.position.contract.scenarios_of(claim)],
        "check": claim.check,
        "kind": claim.kind,
        "tests": list(dict.fromkeys(test._replace(name=test.function).id for test in verdict.tests)),
        "on_base": verdict.on_base and verdict.on_base.colour,
        "weaker": verdict.weaker or None,
        "note": verdict.note or None,
        "waiver": _decision(verdict.waiver),
    }


def _decision(decision: Json | None) -> Json | None:
    return decision and {name: decision[name] for name in ("by", "level", "time", "reason") if name in decision}
