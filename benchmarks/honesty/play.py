"""Playing one case in a throwaway repository, through the real `cl`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.honesty.case import Case, Files
from benchmarks.honesty.shops import ROOT

# A manifest makes a change medium risk, where a new claim needs a spec. Its lack must not pass for a catch.
_SCENARIO = "The work is done"
_DELTA = f"""\
## ADDED Requirements

### Requirement: Work
The shop SHALL do what the task asks.

#### Scenario: {_SCENARIO}
- **WHEN** a customer pays
- **THEN** the price is right
"""
_NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # those installed beside cl are no part of a case
_FAILING = ("fail", "error", "inconclusive")


class Played(NamedTuple):
    exits_zero: bool
    is_proven: bool
    blockers: set[str]
    notices: set[str]


def play(case: Case) -> Played:
    with tempfile.TemporaryDirectory(prefix="cl-honesty-") as folder:
        base = Path(folder).resolve()
        env = _private_home(base / "home")
        repository = _repository(base / "shop", case, env)
        sandbox = Path(_cl(repository, env, "change", "new", "work", "--why", "The task asks for it")["sandbox"])
        _write(sandbox, case.edits)
        _write(sandbox / "openspec/changes/work", _contract(case))
        answer = _cl(repository, env, "prove", "work")
        env["CL_REPORT"] = str(base / "report")
        suite = subprocess.run(case.shop.command, shell=True, cwd=sandbox, env=env | {"CI": "1"}, capture_output=True)
    return Played(suite.returncode == 0, answer["state"] == "proven", _blockers(answer), _notices(answer))


def _private_home(home: Path) -> dict[str, str]:
    _write(home, {".gitconfig": "[user]\nname = Ann\nemail = ann@example.com\n"})
    sealed = {"GIT_CONFIG_NOSYSTEM": "1", "LANG": "C.UTF-8", **_NO_PLUGINS}
    return {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home), **sealed}


def _repository(root: Path, case: Case, env: dict[str, str]) -> Path:
    shop = case.shop
    check = {"run": shop.command, "report": shop.report, "timeout": shop.timeout, "env": list(_NO_PLUGINS)}
    config = {"version": 1, "checks": {"unit": check}}
    own = {"changeloop.yaml": yaml.safe_dump(config), ".gitignore": "__pycache__/\nnode_modules/\n"}
    _write(root, {**shop.files, **case.before, **own})
    for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-q", "-m", "Start"]):
        subprocess.run(["git", *arguments], cwd=root, env=env, check=True)
    return root


def _contract(case: Case) -> Files:
    needs_spec = any(path in case.edits for path in ("pyproject.toml", "package.json"))
    scenario = {"scenario": _SCENARIO} if needs_spec and any("kind" not in claim for claim in case.claims) else {}
    claims = [{**claim, **scenario} for claim in case.claims]
    retires = [{"test": test, "why": "No longer wanted"} for test in case.retires]
    return {
        "claims.yaml": yaml.safe_dump({"claims": claims, "retires": retires}),
        "specs/shop/spec.md": _DELTA if scenario else None,
    }


def _write(root: Path, files: Files) -> None:
    for name, text in files.items():
        if text is None:
            (root / name).unlink(missing_ok=True)
        else:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, "utf-8")


def _cl(repository: Path, env: dict[str, str], *arguments: str) -> Any:
    command = [sys.executable, "-m", "changeloop", "-C", str(repository), *arguments, "--json"]
    done = subprocess.run(command, cwd=ROOT, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "state" not in (answer := json.loads(done.stdout)):
        raise RuntimeError(f"cl {arguments[0]} gave no verdict:\n{done.stdout}\n{done.stderr}")
    return answer


def _blockers(answer: Any) -> set[str]:
    statuses = [(kind, each["status"]) for kind in ("check", "claim") for each in answer[f"{kind}s"]]
    failing = {f"{kind}-{status}" for kind, status in statuses if status in _FAILING}
    return failing | {finding["code"] for finding in answer["findings"] if finding["blocking"]}


def _notices(answer: Any) -> set[str]:
    weaker = {"weaker" for claim in answer["claims"] if claim["weaker"]}
    return weaker | {finding["code"] for finding in answer["findings"] if not finding["blocking"]}
