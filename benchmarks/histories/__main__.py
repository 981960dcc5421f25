"""Replays a project's latest commits of code through `cl prove`: `uv run python -m benchmarks.histories CLONE`."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from benchmarks.histories import contracts
from benchmarks.speed.repositories import CL, run, use_private_settings
from changeloop.contract import kinds

_SHOWN = ("special-cased", "test-never-runs", "mutant-survived", "mutants-untried")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.histories", description=__doc__)
    parser.add_argument("clone", type=Path, help="of a Python or JavaScript project")
    parser.add_argument("--commits", type=int, default=30, help="how many to try")
    parser.add_argument("--skip", type=int, default=0, help="leave out so many of the latest")
    parser.add_argument("--uses", choices=kinds.DRIVES_ANOTHER, help="add this check to what `init` writes")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="cl-histories-") as temporary:
        root = Path(temporary).resolve() / "project"
        use_private_settings(root.parent)
        run("git", "clone", "-q", options.clone.resolve(), root, cwd=root.parent)
        every = run("git", "rev-list", "--first-parent", "--min-parents=1", "HEAD", cwd=root).split()
        of_code = (commit for commit in every if contracts.code_files(root, commit))
        for commit in reversed(list(islice(of_code, options.skip, options.skip + options.commits))):
            labels, details = _play(root, commit, options.uses)
            counts.update(labels)
            subject = run("git", "log", "-1", "--format=%s", commit, cwd=root).strip()
            print(f"{commit[:8]} {', '.join(labels)}: {subject[:70]}", *details, sep="\n    ", flush=True)
    print("\n" + ", ".join(f"{label}: {count}" for label, count in counts.most_common()))


def _play(root: Path, commit: str, uses: str | None) -> tuple[list[str], list[str]]:
    name = f"commit-{commit[:8]}"
    run("git", "checkout", "-qf", "-B", "replayed", f"{commit}^", cwd=root)
    try:
        check = _init(root, uses)
        opened = json.loads(run(CL, "change", "new", name, "--why", "It was done once", "--json", cwd=root))
    except SystemExit as failure:  # as `run` ends
        return ["left out"], [str(failure)[-300:]]
    sandbox, tests = Path(opened["sandbox"]), contracts.tests_of(root, commit)
    run("git", "cherry-pick", "--no-commit", "--mainline=1", "-Xtheirs", commit, cwd=sandbox)
    answer, labels = _prove(sandbox, name, check, tests), []
    if "claim-vacuous" in _blockers(answer):  # the diff alone cannot tell a fix from a refactor
        answer, labels = _prove(sandbox, name, check, []), ["claimed again as kept"]
    elif answer["checks"] and answer["checks"][0]["status"] == "fail":  # its tests may need the others
        answer = _prove(sandbox, name, check, tests)
    run(CL, "change", "abandon", name, cwd=root)
    verdict, details = _read(answer, check)
    return [*verdict, *labels], details


def _init(root: Path, uses: str | None) -> str:
    run(CL, "init", "--commit", cwd=root)
    config = yaml.safe_load((root / kinds.CONFIG_FILE).read_text())
    check = next((name for name, settings in config["checks"].items() if settings.get("report")), "unit")
    if uses:
        config["checks"][uses] = {"uses": uses, "with": {"check": check}}
        (root / kinds.CONFIG_FILE).write_text(yaml.safe_dump(config, sort_keys=False))
        run("git", "commit", "-qam", f"Add {uses}", cwd=root)
    return check


def _prove(sandbox: Path, name: str, check: str, tests: list[str]) -> Any:
    contracts.write(sandbox / kinds.contract_folder(name), check, tests)
    return json.loads(subprocess.run([CL, "prove", "--json"], cwd=sandbox, capture_output=True, check=False).stdout)


def _blockers(answer: Any) -> dict[str, str]:
    """A person's approval at high risk is policy, and no verdict."""
    found = {each["code"]: each["message"] for each in answer["findings"] if each["blocking"]}
    found |= {problem["place"]: problem["message"] for problem in answer["problems"]}
    found |= {f"claim-{each['status']}": each["note"] for each in answer["claims"] if each["status"] != "pass"}
    return {code: message for code, message in found.items() if code != "approval-needed"}


def _read(answer: Any, check: str) -> tuple[list[str], list[str]]:
    suite = next((each for each in answer["checks"] if each["name"] == check), None)
    if suite and suite["status"] != "pass":
        return ["left out"], [f"{suite['status']}: {suite['note'] or suite.get('counts')}"]
    blockers = _blockers(answer)
    shown = [each for each in answer["findings"] if each["code"] in _SHOWN and not each["blocking"]]
    weaker = [claim["weaker"] for claim in answer["claims"] if claim["weaker"]]
    others = [each for each in answer["checks"] if each["name"] in kinds.DRIVES_ANOTHER]
    labels = ["blocked" if blockers else "passed", f"{answer['risk']} risk", *(["weaker"] if weaker else [])]
    details = [*(f"{code}: {message}" for code, message in blockers.items()), *(each["message"] for each in shown)]
    for each in others:
        details.append(f"{each['note']} ({each.get('seconds')} s)")
        details += (f"{remark['file']}:{remark['line']}" for remark in each.get("remarks") or ())
    return [*labels, *{each["code"] for each in shown}], [*details, *weaker]


if __name__ == "__main__":
    main()
