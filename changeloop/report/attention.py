"""What a reviewer must not miss: whatever blocks a change, and whatever makes its green worth less."""

from collections.abc import Iterator
from typing import NamedTuple

from changeloop.change.answers import ChangeStatus
from changeloop.contract.kinds import HUMAN
from changeloop.proof.verdict import FAILING
from changeloop.report.evidence import tally

_LOWERS_THE_BAR = ("check-edited", "runner-edited", "script-edited")


class Item(NamedTuple):
    label: str
    message: str
    fix: str = ""
    blocks: bool = False
    about: str = ""  # as `cl waive` names it


def needing_attention(status: ChangeStatus) -> list[Item]:
    """What blocks comes first."""
    items = [Item("contract", f"{found.place}: {found.message}", found.fix, True) for found in status.problems]
    items += (*_of_findings(status), *_of_checks(status), *_of_claims(status))
    return sorted(items, key=lambda item: not item.blocks)


def _of_findings(status: ChangeStatus) -> Iterator[Item]:
    ranked = sorted(status.findings, key=lambda each: (each.code != "unchecked", each.code not in _LOWERS_THE_BAR))
    for finding in ranked:
        about = f"finding:{finding.id}"
        if finding.waiver:
            yield Item("waived", f"{finding.message} Waived {finding.waiver}", about=about)
        else:
            yield Item(finding.code, finding.message, finding.fix if finding.blocking else "", finding.blocking, about)


def _of_checks(status: ChangeStatus) -> Iterator[Item]:
    for check in status.checks:
        name, about = f"The check {check.name}", f"check:{check.name}"
        if check.waiver:
            yield Item("waived", f"{name} is waived {check.waiver}", about=about)
        elif check.status in FAILING:
            also = " It fails on the base too." if check.also_on_base else ""
            message = _because(f"{name} did not pass", check.note or tally(check.counts)) + also
            yield Item(check.status, message, check.fix or "", True, about)
        elif check.status == "deferred":
            yield Item("deferred", f"{name} has not run: it runs at Land.", about=about)
        elif check.status != "pass":
            message = _because(f"{name} has not run on these files", check.note or check.why)
            yield Item(check.status, message, "", True, about)


def _of_claims(status: ChangeStatus) -> Iterator[Item]:
    for claim in status.claims:
        name, about = f"The claim {claim.id}", f"claim:{claim.id}"
        if claim.waiver:
            yield Item("waived", f"{name} is waived {claim.waiver}", about=about)
        elif claim.check == HUMAN:
            opening = "Only a person's word stands for this" if claim.status == "pass" else "Only you can judge this"
            yield Item("judgement", f"{opening}: {claim.says}")
        elif claim.status in FAILING:
            yield Item(claim.status, _because(f"{name} is not proven", claim.note), "", True, about)
        elif claim.weaker:
            yield Item("weaker", _because(f"{name} has weaker evidence", claim.weaker))


def _because(statement: str, cause: str | None) -> str:
    if not cause:
        return f"{statement}."
    ending = "" if cause.endswith("?") else "."
    return f"{statement}: {cause.removesuffix('.')}{ending}"
