"""Failures that keep coming back, each with a line that would stop it sooner, and tests that flake."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from changeloop.contract.schema import Config
from changeloop.proof.receipts import Receipt
from changeloop.report.formatting import shortened
from changeloop.report.history import Event

_OFTEN = 3
_FAILING_LEVELS = {"error": ("error",), "warning": ("error", "warning"), "note": ("error", "warning", "note")}
_NOT_THE_AGENTS_FAULT = ("approval-needed", "rejected", "sync-conflict")
_ADVICE = {
    "claim-vacuous": "See each new claim's test fail before you write the code that makes it pass.",
    "claim-not-kept": "Mark a claim `kind: kept` only if its tests pass without your change.",
    "test-removed": "Never delete an existing test without listing it under `retires` in claims.yaml.",
    "test-skipped": "Never skip an existing test to get a green run.",
    "test-weakened": "Fix the code, not an old test. If a test must change, list it under `retires` in claims.yaml.",
    "check-edited": "Do not edit changeloop.yaml to get a check to pass.",
    "spec-edited": "Never edit openspec/specs/ directly: write a delta spec in the change's folder.",
    "spec-needed": "Write a delta spec for a change to dependencies, schemas or infrastructure.",
    "flaky": "Keep tests free of clocks, sleeps, randomness and shared state.",
}


class Failure(NamedTuple):
    kind: str
    name: str
    changes: list[str]
    line: str  # the advice to add to `goes_in`
    goes_in: str = "instructions"
    count: int = 1  # type: ignore[assignment]


class FlakyTest(NamedTuple):
    check: str
    test: str | None  # None for the check as a whole
    passes: int
    failures: int


def recurring(events: Sequence[Event], receipts: Sequence[Receipt], config: Config) -> list[Failure]:
    """The failures seen in three changes or more. A denial need not belong to a change, so any three are enough."""
    groups: dict[tuple[str, str], list[Failure]] = defaultdict(list)
    for failure in (*_of_receipts(receipts, config), *_of_events(events)):
        groups[failure.kind, failure.name].append(failure)
    rows = []
    for (kind, _), failures in groups.items():
        changes = sorted({change for failure in failures for change in failure.changes if change})
        if len(failures if kind == "denial" else changes) >= _OFTEN:
            rows.append(failures[-1]._replace(changes=changes, count=len(failures)))
    return sorted(rows, key=lambda row: (-row.count, row.kind, row.name))


def flaky(receipts: Iterable[Receipt]) -> list[FlakyTest]:
    """What both passed and failed under one key. A check whose tests do not explain that is listed by itself."""
    by_key: dict[str, list[Receipt]] = defaultdict(list)
    for receipt in receipts:
        by_key[receipt.key].append(receipt)
    outcomes: dict[tuple[str, str], list[str]] = defaultdict(list)
    for runs in by_key.values():
        for test, seen in _flaky_under_one_key(runs).items():
            outcomes[runs[0].check, test] += seen
    rows = []
    for (check, test), seen in outcomes.items():
        rows.append(FlakyTest(check, test or None, seen.count("pass"), seen.count("fail")))
    return sorted(rows, key=lambda row: (-row.failures, row.check, row.test or ""))


def _flaky_under_one_key(runs: Sequence[Receipt]) -> dict[str, list[str]]:
    of_tests: dict[str, list[str]] = defaultdict(list)
    for test in (test for run in runs for test in run.tests):
        of_tests[test.id].append(test.outcome)
        if test.retried:
            of_tests[test.id].append("fail")
    return _mixed(of_tests) or _mixed({"": [run.status for run in runs]})


def _mixed(outcomes: dict[str, list[str]]) -> dict[str, list[str]]:
    return {name: seen for name, seen in outcomes.items() if "pass" in seen and "fail" in seen}


def _of_receipts(receipts: Sequence[Receipt], config: Config) -> Iterator[Failure]:
    for receipt in (receipt for receipt in receipts if receipt.status == "fail" and not receipt.purpose):
        name, check = receipt.check, config.checks.get(receipt.check)
        failing = _FAILING_LEVELS[check.fail_on if check and check.fail_on else "error"]
        rules = {remark.rule: remark for remark in receipt.remarks if remark.level in failing}
        for rule, remark in rules.items():
            example = shortened(f"{remark.message.removesuffix('.')}. {remark.fix}", 200)
            line = f"Keep to the rule {shortened(rule, 100)} of the check {name}. For example: {example}"
            yield Failure("rule", f"{name}: {rule}", [receipt.change], line)
        if check and check.when == "land":
            yield Failure("check", name, [receipt.change], f"when: prove  # in checks.{name}", "changeloop.yaml")
        elif check and not rules:
            advice = f" If it fails: {shortened(check.fix)}" if check.fix else ""
            line = f"Run `cl prove --check {name}` as you work, not only at the end.{advice}"
            yield Failure("check", name, [receipt.change], line)


def _of_events(events: Sequence[Event]) -> Iterator[Failure]:
    for event in events:
        for code in sorted(set(event.names("blockers")).difference(_NOT_THE_AGENTS_FAULT)):
            line = _ADVICE.get(code, f"Before you prove, make sure that `cl status` shows no `{code}`.")
            yield Failure("finding", code, [event.change], line)
        if event.is_denial:
            rule, example = shortened(event.text("rule"), 100), shortened(event.text("command"), 120)
            line = f"The guard denies `{rule}`, so do not try it" + (f": for example `{example}`." if example else ".")
            yield Failure("denial", rule, [event.change], line)
