"""What a reviewer must not miss: whatever blocks a change, and whatever makes its green worth less."""

from collections.abc import Iterator
from typing import NamedTuple

from changeloop.contract.kinds import HUMAN
from changeloop.proof.verdict import FAILING
from changeloop.report.evidence import Evidence

_LOWERS_THE_BAR = ("check-edited", "runner-edited", "script-edited")


class Item(NamedTuple):
    label: str
    message: str
    fix: str = ""
    blocks: bool = False


def needing_attention(evidence: Evidence) -> list[Item]:
    """What blocks comes first."""
    items = [Item("contract", f"{found.place}: {found.message}", found.fix, True) for found in evidence.problems]
    items += (*_of_findings(evidence), *_of_checks(evidence), *_of_claims(evidence))
    return sorted(items, key=lambda item: not item.blocks)


def _of_findings(evidence: Evidence) -> Iterator[Item]:
    for finding in sorted(evidence.findings, key=lambda finding: finding.code not in _LOWERS_THE_BAR):
        if finding.waiver:
            yield Item("waived", f"{finding.message} Waived {finding.waiver}")
        else:
            yield Item(finding.code, finding.message, finding.fix if finding.blocking else "", finding.blocking)


def _of_checks(evidence: Evidence) -> Iterator[Item]:
    for check in evidence.checks:
        name = f"The check {check.name}"
        if check.waiver:
            yield Item("waived", f"{name} is waived {check.waiver}")
        elif check.status in FAILING:
            also = " It fails on the base too." if check.also_on_base else ""
            message = _because(f"{name} did not pass", check.note or check.tally) + also
            yield Item(check.status, message, check.fix or "", True)
        elif check.status == "deferred":
            yield Item("deferred", f"{name} has not run: it runs at Land.")
        elif check.status != "pass":
            message = _because(f"{name} has not run on these files", check.note or check.why)
            yield Item(check.status, message, "", True)


def _of_claims(evidence: Evidence) -> Iterator[Item]:
    for claim in evidence.claims:
        name = f"The claim {claim.id}"
        if claim.waiver:
            yield Item("waived", f"{name} is waived {claim.waiver}")
        elif claim.check == HUMAN:
            opening = "Only a person's word stands for this" if claim.status == "pass" else "A person must judge this"
            yield Item("judgement", f"{opening}: {claim.says}")
        elif claim.status in FAILING:
            yield Item(claim.status, _because(f"{name} does not hold", claim.note), "", True)
        elif claim.weaker:
            yield Item("weaker", _because(f"{name} has weaker evidence", claim.weaker))


def _because(statement: str, cause: str | None) -> str:
    return f"{statement}: {cause.removesuffix('.')}{'' if cause.endswith('?') else '.'}" if cause else f"{statement}."
