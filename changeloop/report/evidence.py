"""The phrases about a change's evidence that every report shares."""

from collections.abc import Mapping

from changeloop.change.answers import ChangeStatus, ClaimResult
from changeloop.contract.kinds import HUMAN
from changeloop.report import formatting

ON_BASE = {"red": "fail", "green": "pass", "absent": "cannot run", "unknown": "unknown"}
_OUTCOMES = (("fail", "failed"), ("pass", "passed"), ("skip", "skipped"))


def score(status: ChangeStatus) -> str:
    scores = []
    for noun, things in (("claim", status.claims), ("check", status.checks)):
        if things:
            passed = sum(thing.status == "pass" for thing in things)
            scores.append(f"{passed:,} of {formatting.count(len(things), noun)}")
    return f"{' and '.join(scores)} passed." if scores else ""


def tally(counts: Mapping[str, int] | None) -> str:
    return ", ".join(f"{counts[outcome]:,} {verb}" for outcome, verb in _OUTCOMES if counts and counts.get(outcome))


def base_result(claim: ClaimResult) -> str:
    return ON_BASE.get(claim.on_base or "", "not tried")


def without_tests(claim: ClaimResult) -> str:
    """What stands where its tests would."""
    if claim.check == HUMAN:
        return "judged by a person"
    return f"only the status of {claim.check}" if claim.weaker else f"every test of {claim.check}"
