"""Running a check as several shards, wherever the executor puts them, and making one result of theirs."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from changeloop.proof import artifacts, shard_plan
from changeloop.proof.job import Job
from changeloop.proof.outcome import Outcome, RunResult
from changeloop.proof.reports import tidy
from changeloop.proof.results import Result
from changeloop.store.project import Project

_NO_TESTS_EXITS = (0, 5)  # pytest has a code for finding none


def execute(project: Project, job: Job, execute_one: Callable[[Job], RunResult]) -> RunResult:
    """Without shards where they cannot be shown to run every test."""
    plan = shard_plan.plan(project, job)
    obstacle = plan.obstacle
    if len(plan.shards) > 1:
        started = time.monotonic()
        with ThreadPoolExecutor(len(plan.shards)) as threads:
            results = list(threads.map(execute_one, _jobs(job, plan.shards)))
        merged = _merged(results)._replace(seconds=round(time.monotonic() - started, 3))
        obstacle = _gap_in(merged.outcome, plan.known)
        if not obstacle:
            return merged
    if obstacle:
        project.progress.note(f"{job.label} runs without shards: {obstacle}.")
    return execute_one(job)


def _jobs(job: Job, shards: Sequence[list[str]]) -> list[Job]:
    keys = (job.key.with_parts(job.key.parts._replace(test_files=files)) for files in shards)
    return [
        job._replace(key=key, files=key.parts.test_files, shard=f"{number}/{len(shards)}")
        for number, key in enumerate(keys, 1)
    ]


def _gap_in(outcome: Outcome, known: Mapping[str, int]) -> str:
    if outcome.status == "error":
        return ""
    if outcome.status == "inconclusive":
        return f"a shard decided nothing ({outcome.note})"
    reported = Counter(test.file for test in outcome.tests)
    return next((f"its shard reported too few tests of {path}" for path in known if reported[path] < known[path]), "")


def _merged(results: Sequence[RunResult]) -> RunResult:
    outcomes = [result.outcome for result in results]
    tests: dict[str, Result] = {}
    durations: Counter[str] = Counter()
    kept: dict[str, bytes] = {}
    for number, outcome in enumerate(outcomes, 1):
        # A runner that takes paths for patterns may run a file in two shards.
        tests |= {test.id: tidy.worse(tests.get(test.id, test), test) for test in outcome.tests}
        durations.update(outcome.durations)
        kept |= {f"shard-{number}/{name}": content for name, content in outcome.artifacts.items()}
    telling = [each for each in outcomes if each.category != "no-tests" or each.exit not in _NO_TESTS_EXITS]
    worst = min(telling or outcomes, key=lambda each: ("error", "fail", "inconclusive", "pass").index(each.status))
    remarks = [remark for outcome in outcomes for remark in outcome.remarks]
    whole = worst._replace(tests=list(tests.values()), remarks=remarks, durations=durations)
    # The end of the log is what a failure shows.
    in_order = sorted(enumerate(results, 1), key=lambda pair: pair[1].outcome is worst and worst.status != "pass")
    return RunResult(
        whole._replace(artifacts=artifacts.within_limits(kept)),
        log=b"".join(b"[shard %d of %d]\n%s\n" % (number, len(results), each.log) for number, each in in_order),
        command="\n".join(result.command for result in results),
        setup_read_everything=any(result.setup_read_everything for result in results),
        worker=next((result.worker for result in results if result.worker), None),
    )
