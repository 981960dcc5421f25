"""A fix with one new test, in a project that has landed before and whose suite keeps a core busy for about 20 s."""

import shlex
import statistics
import sys
import timeit
from pathlib import Path

import yaml

from benchmarks.cost import steps
from benchmarks.speed.repositories import CL, create, run

FILES, EACH, SECONDS = 40, 10, 20
BOUNDS = {1: 1.25, 2: 0.8}  # of a plain run's time, by the number of shards
MOST_TESTS = 1.2  # times the suite's

PYTEST = f'{shlex.quote(sys.executable)} -m pytest -q --disable-plugin-autoload --junitxml="$CL_REPORT"'
TEST = "\n\ndef test_{0}():\n    assert sum(range({1})) >= shop.rate({0}) >= 0\n"
COUNTING = "def pytest_runtest_call():\n    with open({!r}, 'a') as tally:\n        tally.write('.')\n"


def measure(folder: Path, rounds: int) -> None:
    print("| shards | plain run | edit to `proven` | ratio | tests executed, to landing | |\n" + "|---" * 6 + "|")
    work = round(10**6 * SECONDS / (FILES * EACH) / min(timeit.repeat("sum(range(10**6))", number=1, repeat=20)))
    for shards, bound in BOUNDS.items():
        root, tally = folder / f"shop-{shards}", folder / f"tally-{shards}"
        _build(root, tally, work, shards)
        _, *samples = (_fix(root, tally, number) for number in range(rounds + 1))  # the first is the earlier landing
        plain, proof, tests = (statistics.median(column) for column in zip(*samples, strict=True))
        ratio = statistics.median(proof / plain for plain, proof, _ in samples)
        verdict = "met" if ratio <= bound and tests <= MOST_TESTS else "**missed**"
        times = f"{plain:.1f} s | {proof:.1f} s | {ratio:.2f} (at most {bound})"
        print(f"| {shards} | {times} | {tests:.2f} suites (at most {MOST_TESTS}) | {verdict} |", flush=True)


def _build(root: Path, tally: Path, work: int, shards: int) -> None:
    check = {"run": PYTEST, "run_tests": f"{PYTEST} {{files}}", "report": "junit", "shards": shards}
    tests = "import shop\n" + "".join(TEST.format(number, work) for number in range(EACH))
    files = {
        "changeloop.yaml": yaml.safe_dump({"version": 1, "checks": {"unit": check}, "acceptance": {"low": "none"}}),
        ".gitignore": "__pycache__/\n",
        "conftest.py": COUNTING.format(str(tally)),
        "shop.py": "def rate(number):\n    return number\n",
        **{f"tests/test_part{number}.py": tests for number in range(FILES)},
    }
    create(root, files)


def _fix(root: Path, tally: Path, number: int) -> tuple[float, float, float]:
    sandbox = steps.open_change(root, f"fix-{number}", "unit", [f"test_fix_{number}"])
    (sandbox / "shop.py").write_text(f"def rate(number):\n    return max(number, {number})\n")
    with (sandbox / f"tests/test_part{number}.py").open("a") as file:
        file.write(f"\n\ndef test_fix_{number}():\n    assert shop.rate(-1) >= {number}\n")
    tally.write_text("")
    plain = steps.plain_run(PYTEST, sandbox)
    size = tally.stat().st_size
    seconds, answer = steps.prove(sandbox)
    if not plain or not answer["ok"]:
        sys.exit(f"The fix is not proven: {answer}")
    run(CL, "land", f"fix-{number}", cwd=root)
    return plain, seconds, tally.stat().st_size / size - 1
