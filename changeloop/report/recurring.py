"""Failures that keep coming back, each with a line that would stop it sooner, and tests that flake."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from changeloop.proof.receipts import Receipt
from changeloop.report import words
from changeloop.report.history import Event
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

_OFTEN = 3
_FAILING_LEVELS = {"error": ("error",), "warning": ("error", "warning"), "note": ("error", "warning", "note")}
_NOT_THE_AGENTS_FAULT = ("approval-needed", "rejected", "sync-conflict")
_LESSONS = {
    "claim-vacuous": "See each new claim's test fail before you write the code that makes it pass.",
    "claim-not-kept": "Mark a claim `kind: kept` only if its tests pass without your change.",
    "test-removed": "Never delete an existing test without listing it under `retires` in claims.yaml.",
    "test-skipped": "Never skip an existing test to get a green run.",
    "test-weakened": "Mend the code, not an old test. If a test must change, list it under `retires` in claims.yaml.",
    "check-edited": "Do not edit changeloop.yaml to get a check to pass.",
    "spec-edited": "Never edit openspec/specs/ directly: write a delta spec in the change's folder.",
    "spec-needed": "Write a delta spec for a change to dependencies, schemas or infrastructure.",
    "flaky": "Keep tests free of clocks, sleeps, randomness and shared state.",
}


class _Failure(NamedTuple):
    kind: str
    name: str
    change: str
    line: str
    goes_in: str = "instructions"


def recurring(events: Sequence[Event], receipts: Sequence[Receipt], config: "Config") -> list[Json]:
    """Those seen in three changes or more. A denial need not belong to a change, so three of them are enough."""
    groups: dict[tuple[str, str], list[_Failure]] = defaultdict(list)
    for failure in (*_of_receipts(receipts, config), *_of_events(events)):
        groups[failure.kind, failure.name].append(failure)
    rows: list[Json] = []
    for (kind, name), failures in groups.items():
        changes = sorted({failure.change for failure in failures if failure.change})
        if len(failures if kind == "denial" else changes) >= _OFTEN:
            advice = {"goes_in": failures[-1].goes_in, "line": failures[-1].line}
            rows.append({"kind": kind, "name": name, "count": len(failures), "changes": changes, **advice})
    return sorted(rows, key=lambda row: (-row["count"], row["kind"], row["name"]))


def flaky(receipts: Iterable[Receipt]) -> list[Json]:
    """What both passed and failed under one key. A check whose tests do not explain that is listed by itself."""
    by_key: dict[str, list[Receipt]] = defaultdict(list)
    for receipt in receipts:
        by_key[receipt.key].append(receipt)
    outcomes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for runs in (runs for runs in by_key.values() if len(runs) > 1):
        for test, seen in _flaky_under_one_key(runs).items():
            outcomes[runs[0].check, test] += seen
    rows: list[Json] = [
        {"check": check, "test": test or None, "passes": seen.count("pass"), "failures": seen.count("fail")}
        for (check, test), seen in sorted(outcomes.items())
    ]
    return sorted(rows, key=lambda row: -row["failures"])


def _flaky_under_one_key(runs: Sequence[Receipt]) -> dict[str, list[str]]:
    of_tests: dict[str, list[str]] = defaultdict(list)
    for test in (test for run in runs for test in run.tests):
        of_tests[test.id].append(test.outcome)
    return _mixed(of_tests) or _mixed({"": [run.status for run in runs]})


def _mixed(outcomes: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: seen for name, seen in outcomes.items() if "pass" in seen and "fail" in seen}


def _of_receipts(receipts: Sequence[Receipt], config: "Config") -> Iterator[_Failure]:
    for receipt in (receipt for receipt in receipts if receipt.status == "fail" and not receipt.purpose):
        name, check = receipt.check, config.checks.get(receipt.check)
        failing = _FAILING_LEVELS[(check.fail_on if check else None) or "error"]
        rules = {remark.rule: remark for remark in receipt.remarks if remark.level in failing}
        for rule, remark in rules.items():
            example = words.shortened(f"{remark.message.removesuffix('.')}. {remark.fix}", 200)
            line = f"Keep to the rule {words.shortened(rule, 100)} of the check {name}. For example: {example}"
            yield _Failure("rule", f"{name}: {rule}", receipt.change, line)
        if check and check.when == "land":
            yield _Failure("check", name, receipt.change, f"when: prove  # in checks.{name}", "changeloop.yaml")
        elif check and not rules:
            advice = f" If it fails: {words.shortened(check.fix)}" if check.fix else ""
            line = f"Run `cl prove --check {name}` as you work, not only at the end.{advice}"
            yield _Failure("check", name, receipt.change, line)


def _of_events(events: Sequence[Event]) -> Iterator[_Failure]:
    for event in events:
        for code in sorted(set(event.names("blockers")).difference(_NOT_THE_AGENTS_FAULT)):
            line = _LESSONS.get(code, f"Before you prove, make sure that `cl status` shows no `{code}`.")
            yield _Failure("finding", code, event.change, line)
        if event.kind == "guard" and event.text("verdict") == "deny":
            rule, example = words.shortened(event.text("rule"), 100), words.shortened(event.text("command"), 120)
            line = f"The guard denies `{rule}`, so do not try it" + (f": for example `{example}`." if example else ".")
            yield _Failure("denial", rule, event.change, line)
