"""The contract that an agent would write for a real commit, made from its diff alone."""

import re
from pathlib import Path

import yaml

from benchmarks.speed.repositories import run
from changeloop.contract import kinds
from changeloop.proof.comparisons import bodies

_NO_PRODUCT = ("docs/", "examples/", "setup.py")
_SCENARIO = "The commit does what it says"
_DELTA = f"""\
## ADDED Requirements

### Requirement: Commit
The project SHALL do what the commit says.

#### Scenario: {_SCENARIO}
- **WHEN** it is used
- **THEN** it does so
"""


def code_files(root: Path, commit: str) -> list[str]:
    paths = run("git", "diff", "--name-only", "-z", "--no-renames", f"{commit}^", commit, cwd=root).split("\0")
    return [path for path in paths if re.search(kinds.CODE, path) and not path.startswith(_NO_PRODUCT)]


def tests_of(root: Path, commit: str) -> list[str]:
    """The tests that it adds or edits, or else their files, if it edits other code too."""
    paths = code_files(root, commit)
    files = kinds.test_files(None, paths)
    if len(files) == len(paths):
        return []
    named = []
    for path in filter(bodies.can_read, files):
        old, new = (bodies.read(path, _text(root, side, path)) for side in (f"{commit}^", commit))
        edited = [name for name in new if new[name] != old.get(name)]
        is_a_table = not edited and re.search(r"\b(test|it)\(", _text(root, commit, path))
        named += [path] if is_a_table else edited
    return list(dict.fromkeys(named))


def write(folder: Path, check: str, tests: list[str]) -> None:
    """Without tests, it claims that all that passed still passes."""
    claim = {"id": "same", "check": check, "kind": "kept"}
    delta = folder / "specs/project/spec.md"
    delta.unlink(missing_ok=True)
    if tests:
        claim = {"id": "works", "scenario": _SCENARIO, "check": check, "tests": tests}
        delta.parent.mkdir(parents=True, exist_ok=True)
        delta.write_text(_DELTA)
    (folder / "claims.yaml").write_text(yaml.safe_dump({"claims": [claim]}))


def _text(root: Path, commit: str, path: str) -> str:
    is_there = run("git", "ls-tree", commit, "--", path, cwd=root)
    return run("git", "show", f"{commit}:{path}", cwd=root) if is_there else ""
