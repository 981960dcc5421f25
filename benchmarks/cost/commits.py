"""A project's latest commits that edit its code and add a test, each proven on its parent under an unedited `init`."""

import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.cost import steps
from benchmarks.speed.repositories import CL, run
from changeloop.contract import kinds


class Sample(NamedTuple):
    cold: float  # a plain run of the parent, in a new checkout
    plain: float  # of the commit, with that run's bytecode
    proof: float
    verdict: str


def replay(source: Path, root: Path, count: int) -> None:
    run("git", "clone", "-q", source, root, cwd=root.parent)
    print("| commit | first plain run | next plain run | `cl prove` | verdict |\n" + "|---" * 5 + "|")
    samples: list[Sample] = []
    left_out = 0
    for commit, tests in _commits(root):
        if sample := _play(root, commit, tests):
            samples.append(sample)
            print(
                f"| {commit[:8]} | {' | '.join(f'{each:.1f} s' for each in sample[:3])} | {sample.verdict} |",
                flush=True,
            )
        left_out += not sample
        if len(samples) == count:
            break
    print(f"\n{len(samples)} commits. Left out, since their suite or its setup fails here: {left_out}.")
    if samples:
        cold, plain, proof = (statistics.median(column) for column in list(zip(*samples, strict=True))[:3])
        print(f"Medians: first plain run {cold:.1f} s, next {plain:.1f} s, proof {proof:.1f} s.")
        for name, column in (("first", 0), ("next", 1)):
            ratios = sorted(sample.proof / sample[:2][column] for sample in samples)
            print(f"To the {name}: median {statistics.median(ratios):.2f}, from {ratios[0]:.2f} to {ratios[-1]:.2f}.")


def _commits(root: Path) -> Iterator[tuple[str, list[str]]]:
    for commit in run("git", "rev-list", "--first-parent", "--min-parents=1", "HEAD", cwd=root).split():
        sides = (f"{commit}^", commit)
        paths = run("git", "diff", "--name-only", "-z", *sides, "--", "*.py", cwd=root).split("\0")[:-1]
        tests = kinds.test_files(None, paths)
        if 0 < len(tests) < len(paths):
            patch = run("git", "diff", *sides, "--", *tests, cwd=root)
            added, removed = (
                set(re.findall(rf"(?m)^{sign}\s*(?:async )?def (test\w+)", patch)) for sign in (r"\+", "-")
            )
            if added - removed:
                yield commit, sorted(added - removed)


def _play(root: Path, commit: str, tests: list[str]) -> Sample | None:
    """The parent's own run is not timed: in daily use, the last landing has left it."""
    name = f"commit-{commit[:8]}"
    run("git", "checkout", "-qf", "-B", "replayed", f"{commit}^", cwd=root)
    try:
        run(CL, "init", "--commit", cwd=root)
        run(CL, "tests", cwd=root)
        checks = yaml.safe_load((root / kinds.CONFIG_FILE).read_text())["checks"]
        check, settings = next(pair for pair in checks.items() if pair[1].get("report"))
        sandbox = steps.open_change(root, name, check, tests)
    except SystemExit:  # as `run` ends
        return None
    cold = steps.plain_run(settings["run"], sandbox)
    run("git", "cherry-pick", "--no-commit", "--mainline=1", "-Xtheirs", commit, cwd=sandbox)
    plain = steps.plain_run(settings["run"], sandbox)
    sample = None
    if cold and plain:
        seconds, answer = steps.prove(sandbox)
        blockers = {finding["code"] for finding in answer["findings"] if finding["blocking"]}
        sample = Sample(cold, plain, seconds, ", ".join(sorted(blockers)) or answer["state"])
    run(CL, "change", "abandon", name, cwd=root)
    return sample
