"""Flaky tests whose failure a person excuses for a time."""

import time
from collections.abc import Iterator, Sequence

from changeloop.contract.schema import Check, Quarantine
from changeloop.errors import listing
from changeloop.proof import selectors
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result


def in_force(check: Check) -> list[Quarantine]:
    today = time.strftime("%Y-%m-%d", time.gmtime())
    return [entry for entry in check.quarantine if entry.until >= today]


def among(check: Check, tests: Sequence[Result]) -> list[Result]:
    return selectors.matching_any((entry.test for entry in in_force(check)), tests)


def findings_of(name: str, check: Check, failures: Sequence[Result]) -> Iterator[Finding]:
    for entry in check.quarantine:
        if failed := listing(test.id for test in selectors.matching(entry.test, failures)):
            code, state = "quarantined", f"is in quarantine until {entry.until}"
            if entry not in in_force(check):
                code, state = "quarantine-expired", f"its quarantine ended on {entry.until}"
            fix = "Make it deterministic, then drop it from `quarantine`."
            yield Finding(code, f"{name}:{entry.test}", f"{failed} failed, and {state}: {entry.reason}", fix, False)
