"""The steps that both benchmarks time."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

import yaml

from benchmarks.speed.repositories import CL, run


def open_change(root: Path, name: str, check: str, tests: list[str]) -> Path:
    sandbox = Path(json.loads(run(CL, "change", "new", name, "--why", "To be timed", "--json", cwd=root))["sandbox"])
    claims = {"claims": [{"id": "works", "says": "It works", "check": check, "tests": tests}]}
    (sandbox / f"openspec/changes/{name}/claims.yaml").write_text(yaml.safe_dump(claims))
    return sandbox


def plain_run(command: str, sandbox: Path) -> float | None:
    """Its seconds, or None if it fails."""
    env, started = os.environ | {"CL_REPORT": str(sandbox.parent / "report")}, time.perf_counter()
    done = subprocess.run(command, shell=True, cwd=sandbox, env=env, capture_output=True, check=False)
    return None if done.returncode else time.perf_counter() - started


def prove(sandbox: Path) -> tuple[float, dict[str, Any]]:
    started = time.perf_counter()
    done = subprocess.run([CL, "prove", "--json"], cwd=sandbox, capture_output=True, check=False)
    return time.perf_counter() - started, json.loads(done.stdout)
