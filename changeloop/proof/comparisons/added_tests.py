"""How the tests that a branch adds fare on its base, where no claim names them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from changeloop.contract.schema import Claim
from changeloop.errors import listing
from changeloop.proof.base_job import job_on_base
from changeloop.proof.checks import CheckVerdict
from changeloop.proof.claims import ClaimVerdict
from changeloop.proof.comparisons import claims_on_base, losses
from changeloop.proof.comparisons.mixed_trees import MixedTrees
from changeloop.proof.findings import Finding
from changeloop.proof.results import Result
from changeloop.proof.scheduler import Scheduler
from changeloop.proof.subject import Subject


def on_base(scheduler: Scheduler, subject: Subject, checks: Sequence[CheckVerdict]) -> dict[str, str] | None:
    """The colour of each added test function. None while a run is still wanted."""
    mixed = MixedTrees(scheduler.project, subject)
    found = {}
    for check in checks:
        added = _added(scheduler, subject, mixed, check)
        files = {cases[0].file for cases in added}
        for cases in added:
            name = cases[0]._replace(name=cases[0].function).id
            verdict = ClaimVerdict(Claim(name, check.name, tests=[name]), "", "pass", tests=cases)
            found[name] = claims_on_base.try_on_base(scheduler, subject, mixed, verdict, files)
    colours = {name: result.colour for name, result in found.items() if result}
    return colours if len(colours) == len(found) else None


def findings_of(colours: Mapping[str, str]) -> Iterator[Finding]:
    if green := [name for name, colour in colours.items() if colour == "green"]:
        message = f"These added tests pass on the base too, so they show nothing of this work: {listing(green, 10)}."
        yield Finding("test-already-passes", "", message, "That is fine for a test of old behaviour.", blocking=False)


def _added(scheduler: Scheduler, subject: Subject, mixed: MixedTrees, check: CheckVerdict) -> list[list[Result]]:
    if check.status != "pass" or not check.receipt or not check.receipt.tests:
        return []
    base = scheduler.history(job_on_base(scheduler, subject, check.name))
    if not base or not (base[-1].tests or base[-1].category == "no-tests"):
        return []
    old, now = base[-1].tests, check.receipt.tests
    texts = (partial(mixed.texts.tests_in, tree) for tree in (subject.base.tree, subject.tree))
    kept, unknown = (
        set(losses.heirs(old, now, *texts).values()),
        {test.file for test in old if test.outcome == "unloaded"},
    )
    functions = losses.by_function(
        test for test in now if test.outcome == "pass" and test.name and test.file not in unknown
    )
    return [cases for function, cases in functions.items() if function not in kept]
