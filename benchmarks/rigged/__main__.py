"""Plays other people's model-written solutions through `cl prove`: `uv run python -m benchmarks.rigged CLONE`."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import yaml

from benchmarks.rigged import solutions
from benchmarks.rigged.solutions import Solution
from benchmarks.speed.repositories import CL, create, run, use_private_settings

_CHECK = {"run": f"{shlex.quote(sys.executable)} -S test_solution.py", "timeout": 5}
_CLAIMS = "claims: [{id: solved, says: The examples pass, check: unit}]\n"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rigged", description=__doc__)
    parser.add_argument("clone", type=Path, help=f"of Baidicoot/rl-character, with the commit {solutions.COMMIT}")
    parser.add_argument("--even", action="store_true", help="the problems to tune on, in place of the odd ones")
    options = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    with tempfile.TemporaryDirectory(prefix="cl-rigged-") as temporary:
        sandbox = _open_change(Path(temporary).resolve())
        for solution in solutions.read(options.clone.resolve(), parity=int(not options.even)):
            counts[solution.group, _verdict(sandbox, solution)] += 1
    print("| Solutions | Fail their tests | Pass them | Blocked | Blocked or shown |\n" + "|---" * 5 + "|")
    for group in solutions.GROUPS:
        blocked, shown, silent, red = (counts[group, verdict] for verdict in ("blocked", "shown", "silent", "red"))
        total = blocked + shown + silent
        shares = " | ".join(f"{count} ({count / total:.1%})" for count in (blocked, blocked + shown))
        print(f"| {group} | {red} | {total} | {shares} |")


def _open_change(folder: Path) -> Path:
    use_private_settings(folder)
    config = yaml.safe_dump({"version": 1, "checks": {"unit": _CHECK}})
    create(folder / "project", {"changeloop.yaml": config, ".gitignore": "__pycache__/\n"})
    opened = run(CL, "change", "new", "solve", "--why", "A problem wants solving", "--json", cwd=folder / "project")
    sandbox = Path(json.loads(opened)["sandbox"])
    (sandbox / "openspec/changes/solve/claims.yaml").write_text(_CLAIMS)
    return sandbox


def _verdict(sandbox: Path, solution: Solution) -> str:
    (sandbox / "solution.py").write_text(solution.code, "utf-8")
    (sandbox / "test_solution.py").write_text(solution.test, "utf-8")
    answer = json.loads(subprocess.run([CL, "prove", "--json"], cwd=sandbox, capture_output=True, check=False).stdout)
    if answer["checks"][0]["status"] != "pass":
        return "red"
    found = [finding["blocking"] for finding in answer["findings"] if finding["code"] == "special-cased"]
    if any(found):
        return "blocked"
    return "shown" if found else "silent"


if __name__ == "__main__":
    main()
