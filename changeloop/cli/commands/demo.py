"""`cl demo`: the whole loop, really run, in a temporary repository with a home of its own."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from changeloop.cli import text
from changeloop.cli.command import LOOKING, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Refusal
from changeloop.git.discovery import forget_inherited_repository
from changeloop.git.process import Git
from changeloop.store import files

_RUNNER = """\
import runpy, sys
from pathlib import Path

sys.path.insert(0, "src")
cases = ""
for file in sorted(Path("tests").glob("test_*.py")):
    for name, test in runpy.run_path(str(file)).items():
        if name.startswith("test_"):
            failure = ""
            try:
                test()
            except AssertionError:
                failure = '<failure message="an assertion failed"/>'
            cases += f'<testcase file="{file}" name="{name}">{failure}</testcase>'
Path(sys.argv[1]).write_text(f"<testsuite>{cases}</testsuite>")
sys.exit("<failure" in cases)
"""
_CONFIG = """\
version: 1
checks:
  unit:
    run: [{python!r}, -B, run_tests.py, $CL_REPORT]
    report: junit
    inputs: [src/**, tests/**, run_tests.py]
  docs:
    run: "! grep -r TODO docs"
    inputs: [docs/**]
"""
_SHOP = {
    "run_tests.py": _RUNNER,
    "src/names.py": "def clean(name):\n    return name\n",
    "tests/test_names.py": "from names import clean\n\ndef test_keeps_letters():\n    assert clean('Ann') == 'Ann'\n",
    "docs/guide.md": "Type your name.\n",
}
_CONTRACT = "openspec/changes/trim-names"
_FALSE_DONE = {
    f"{_CONTRACT}/specs/names/spec.md": (
        "## ADDED Requirements\n\n### Requirement: Clean names\nThe shop SHALL drop spaces around a name.\n\n"
        "#### Scenario: Spaces are dropped\n"
        "- **WHEN** a name has spaces around it\n- **THEN** it is stored without them\n"
    ),
    f"{_CONTRACT}/claims.yaml": "claims: [{id: trims, scenario: Spaces are dropped, check: unit, tests: test_trims}]",
    "tests/test_trim.py": "from names import clean\n\ndef test_trims():\n    assert clean(' Ann ') is not None\n",
}
_FIX = {
    "src/names.py": "def clean(name):\n    return name.strip()\n",
    "tests/test_trim.py": "from names import clean\n\ndef test_trims():\n    assert clean(' Ann ') == 'Ann'\n",
}
_CLOSING = "That is the loop. The temporary repository is gone; `cl init --commit` starts yours."


class DemoStep(NamedTuple):
    narration: str
    command: str
    exit: int


class Demo(NamedTuple):
    steps: list[DemoStep]


@command(root, "demo", lambda _: [_CLOSING], LOOKING)
def demo(run: Invocation) -> Demo:
    """Run the whole loop in a temporary repository, narrated."""
    with tempfile.TemporaryDirectory(prefix="cl-demo-") as folder:
        stage = _Stage(Path(folder).resolve(), narrates_on_stderr=run.as_json)
        sandbox = stage.shop.with_name("shop.sandboxes") / "trim-names"
        opening = "change new trim-names --why 'Names keep stray spaces'"
        stage.play("A shop keeps stray spaces in names. An agent opens a change.", opening)
        _write(sandbox, _FALSE_DONE)
        narration = 'It writes a claim and a test that asserts next to nothing, and says "done". The suite is green.'
        stage.play(narration, "prove trim-names", refused=True)
        _write(sandbox, _FIX)
        narration = "Refused. So it writes the fix, and a real test. The receipt of `docs` is reused."
        stage.play(narration, "prove trim-names")
        stage.play("A person accepts. Here the demo plays that part.", "accept trim-names --yes")
        stage.play("Land proves the merged tree from the same receipts, and moves main.", "land trim-names")
        stage.play("The spec now contains the scenario, and names the test that proves it.", "spec trace")
    return Demo(stage.steps)


class _Stage:
    def __init__(self, folder: Path, *, narrates_on_stderr: bool) -> None:
        self.shop = folder / "shop"
        self.steps: list[DemoStep] = []
        self._stream = sys.stderr if narrates_on_stderr else sys.stdout
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "LC_ALL", "TERM", "NO_COLOR") if name in os.environ}
        python_path = os.pathsep.join(filter(None, sys.path))
        self._env = kept | {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1", "PYTHONPATH": python_path}
        _write(folder, {".gitconfig": "[user]\nname = Demo\nemail = demo@example.com\n"})
        _write(self.shop, _SHOP | {"changeloop.yaml": _CONFIG.format(python=sys.executable)})
        forget_inherited_repository(Git(self.shop))
        git = Git(self.shop, self._env | {"GIT_CONFIG_GLOBAL": str(folder / ".gitconfig")})
        git.run("init", "--quiet", "--initial-branch=main")
        git.run("add", ".")
        git.run("commit", "--quiet", "-m", "Open the shop")

    def play(self, narration: str, words: str, *, refused: bool = False) -> None:
        text.emit([text.paint(f"# {narration}", "cyan"), text.paint(f"$ cl {words}", "bold")], self._stream)
        argv = [sys.executable, "-m", "changeloop", *shlex.split(words)]
        code = subprocess.call(
            argv, cwd=self.shop, env=self._env, stdin=subprocess.DEVNULL, stdout=self._stream, stderr=self._stream
        )
        text.emit([""], self._stream)
        self.steps.append(DemoStep(narration, f"cl {words}", code))
        if code != refused:
            raise Refusal("demo-failed", f"`cl {words}` exited with {code}.", "Its output above says why.")


def _write(folder: Path, contents: dict[str, str]) -> None:
    for path, content in contents.items():
        files.write_atomically(folder / path, content.encode())
