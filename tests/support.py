"""A real git repository, driven through the real `cl`."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import forking
import pexpect
import yaml

CL = [sys.executable, "-m", "changeloop"]
_PYTEST_OPTIONS = '-q --disable-plugin-autoload -p no:cacheprovider --junitxml="$CL_REPORT"'
PYTEST = f"{shlex.quote(sys.executable)} -m pytest {_PYTEST_OPTIONS}"  # starts cold, unlike `Project.pytest`
TOOLS = Path(__file__).parent.parent / ".tools"

PRICES = "def total(prices):\n    return sum(prices)\n\n\ndef label(price):\n    return f'${price}'\n"
ROUNDED = PRICES.replace("sum(prices)", "round(sum(prices), 2)")
OLD_TESTS = """\
from prices import label, total


def test_adds():
    assert total([1, 2]) == 3


def test_labels():
    assert label(3) == '$3'
"""
NEW_TEST = "from prices import total\n\n\ndef test_rounds():\n    assert total([0.1, 0.2]) == 0.3\n"
FIX = {"src/prices.py": ROUNDED, "tests/test_rounding.py": NEW_TEST}
CLAIM = {"id": "rounds", "says": "Totals are rounded", "check": "unit", "tests": ["test_rounds"]}
DOCS_CLAIM = {"id": "tidy", "says": "No note is left open", "check": "docs"}

SPEC = """\
# prices Specification

## Purpose
How the prices of the things in a basket are added up and shown.

## Requirements

### Requirement: Totals
The shop SHALL add prices up.

#### Scenario: Two prices
- **WHEN** a basket holds two things
- **THEN** its total is their sum
"""
DELTA = """\
## ADDED Requirements

### Requirement: Rounding
The shop SHALL round totals to cents.

#### Scenario: Tenths add up
- **WHEN** a basket holds 0.1 and 0.2
- **THEN** its total is 0.3
"""
SCENARIO_CLAIM = {"id": "rounds", "scenario": "Tenths add up", "check": "unit", "tests": ["test_rounds"]}


class Answer(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def __getitem__(self, key):
        return self.json[key] if isinstance(key, str) else tuple.__getitem__(self, key)

    def check(self, name="unit"):
        return next(check for check in self["checks"] if check["name"] == name)

    def claim(self, name="rounds"):
        return next(claim for claim in self["claims"] if claim["id"] == name)

    def finding(self, code):
        return next(finding for finding in self["findings"] if finding["code"] == code)

    @property
    def codes(self):
        return {finding["code"] for finding in self["findings"]}

    @property
    def blockers(self):
        return {finding["code"] for finding in self["findings"] if finding["blocking"]}

    @property
    def error(self):
        return self["error"]["code"]


def write(root, files):
    """None deletes a file."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Project:
    def __init__(self, base, name="shop"):
        self.base = Path(base).resolve()
        self.root = self.base / name
        self.root.mkdir(parents=True)
        self.tally = self.base / "tally"
        self.tally.touch()
        self.state = self.root / ".git/changeloop"
        self.docs_check = {"run": self.counted("docs", "! grep -r TODO docs"), "inputs": ["docs/**"]}
        self.pytest = f"{forking.pytest_command()} {_PYTEST_OPTIONS}"
        self.unit_check = {
            "run": self.counted("unit", self.pytest),
            "report": "junit",
            "inputs": ["src/**", "tests/**"],
        }

    def counted(self, name, command):
        return f"echo {name} >> {shlex.quote(str(self.tally))}; {command}"

    def runs(self, name):
        return self.tally.read_text().split().count(name)

    def start(self, checks=None, files=None, init=(), **settings):
        self.config = {"version": 1, "checks": checks or {"unit": self.unit_check, "docs": self.docs_check}, **settings}
        self.git("init", "-q", "-b", "main", *init)
        sample = {
            "changeloop.yaml": yaml.safe_dump(self.config),
            ".gitignore": "__pycache__/\n*.local\n",
            "pytest.ini": "[pytest]\ntestpaths = tests\npythonpath = src\n",
            "src/prices.py": PRICES,
            "tests/test_prices.py": OLD_TESTS,
            "docs/guide.md": "A guide.\n",
        }
        self.commit(sample | (files or {}))
        return self

    def git(self, *args, cwd=None, check=True):
        done = subprocess.run(["git", *map(str, args)], cwd=cwd or self.root, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.rstrip("\n")

    def commit(self, files, cwd=None):
        write(cwd or self.root, files)
        self.git("add", "-f", "--", *files, cwd=cwd)
        self.git("commit", "-q", "-m", "Edit by hand", cwd=cwd)

    def spawn(self, *args, cwd=None, env=None):
        """`cl` as a process of its own, which leads its own group."""
        return subprocess.Popen(
            [*CL, *map(str, args)],
            cwd=cwd or self.root,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *args, cwd=None, env=None, stdin="", fresh=False):
        """`cl` runs in a fork of this process, unless `fresh`, `env={}` or a PYTHON variable asks for a real start."""
        if fresh or env == {} or any(name.startswith("PYTHON") for name in env or {}):
            process = self.spawn(*args, cwd=cwd, env=env)
            out, err = process.communicate(stdin, timeout=120)
            answer = Answer(process.returncode, out, err)
        else:
            answer = Answer(*forking.run_cl([str(arg) for arg in args], cwd or self.root, env or {}, stdin or ""))
        crash = Path.home() / ".local/state/changeloop/crash.log"
        assert answer.code != 3, crash.read_text() if crash.exists() else answer
        assert "Traceback (most recent call last)" not in answer.err, answer.err
        return answer

    def cl(self, *args, expect=0, **how):
        answer = self.run(*args, "--json", **how)
        assert expect is None or answer.code == expect, f"cl {args} gave {answer.code}\n{answer.out}\n{answer.err}"
        assert answer["ok"] is (answer.code == 0)
        return answer

    def at_terminal(self, *args, cwd=None, env=None):
        env = os.environ | {"TERM": "xterm", "PAGER": "cat"} | (env or {})
        return pexpect.spawn(
            CL[0], [*CL[1:], *args], cwd=cwd or self.root, env=env, encoding="utf-8", timeout=60, dimensions=(50, 200)
        )

    def change(self, name="round", files=FIX, claims=(CLAIM,), specs=None, **contract):
        """Open a change and do its work: by default, the honest fix that rounds totals."""
        sandbox = Path(self.cl("change", "new", name, "--why", "Totals show too many digits")["sandbox"])
        write(sandbox, files)
        self.contract(name, claims, specs, **contract)
        return sandbox

    def contract(self, name, claims, specs=None, **contract):
        folder = self.sandbox(name) / "openspec/changes" / name
        write(folder, {"claims.yaml": yaml.safe_dump({"claims": list(claims), **contract})})
        write(folder, {f"specs/{area}/spec.md": textwrap.dedent(text) for area, text in (specs or {}).items()})

    def note(self, name="note", files=None, **contract):
        """A change that only the `docs` check speaks for."""
        return self.change(name, {f"docs/{name}.md": "Notes.\n"} if files is None else files, [DOCS_CLAIM], **contract)

    def sandbox(self, name):
        return self.root.with_name(f"{self.root.name}.sandboxes") / name

    def accept(self, name):
        self.cl("prove", name)
        return self.cl("accept", name, "--yes")

    def land(self, name):
        self.accept(name)
        return self.cl("land", name)

    def state_of(self, name):
        return self.cl("status", name)["state"]

    def read(self, path):
        return (self.root / path).read_text()

    def proof(self, name):
        [path] = self.root.glob(f"openspec/changes/archive/*-{name}/proof.json")
        return json.loads(path.read_text())

    def everything(self):
        """All of the user's that only Land may touch."""
        paths = (
            path for path in self.root.rglob("*") if path.relative_to(self.root).parts[0] not in (".git", "receipts")
        )
        files = {str(path.relative_to(self.root)): path.read_bytes() for path in paths if path.is_file()}
        return (
            files,
            self.git("ls-files", "--stage"),
            self.git("rev-parse", "HEAD", "refs/heads/main"),
            self.git("stash", "list"),
        )

    def trash(self):
        return [path.read_bytes() for path in self.state.glob("trash/**/*") if path.is_file()]
