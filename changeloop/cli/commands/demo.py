"""`cl demo`: the whole loop, really run, in a temporary repository with a home of its own."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from changeloop.cli import demo_shop, text
from changeloop.cli.command import LOOKING, command, root
from changeloop.cli.invocation import Invocation
from changeloop.errors import Invalid, Refusal
from changeloop.git.discovery import forget_inherited_repository
from changeloop.git.process import Git
from changeloop.sandbox import environment
from changeloop.store import files, records
from changeloop.store.codec import Omittable

_KEPT_VARIABLES = ("PATH", "PYTHONPATH", "LANG", "LC_ALL", "TERM", "NO_COLOR", *environment.TOOLCHAIN)
# In another home, Python may not find cl. Setting PYTHONPATH would make the receipts stale for the user's own cl.
_START = "import sys; sys.path[:] = {!r}; from changeloop.__main__ import main; sys.exit(main())"

Keep = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Play in this new folder, and leave open changes there for `cl ui`.")
]


class DemoStep(NamedTuple):
    narration: str
    command: str
    exit: int


class Demo(NamedTuple):
    steps: list[DemoStep]
    project: Omittable[Path] = None


def _closing(answer: Demo) -> list[str]:
    if answer.project:
        return [f"That is the loop. To review these changes, run `cl -C {shlex.quote(str(answer.project))} ui`."]
    return ["That is the loop. The temporary repository is gone; `cl init --commit` starts yours."]


@command(root, "demo", _closing, LOOKING)
def demo(run: Invocation, keep: Keep = None) -> Demo:
    """Run the whole loop in a temporary repository, narrated."""
    kept = keep and (run.start / keep).resolve()
    if kept and kept.exists() and (not kept.is_dir() or any(kept.iterdir())):
        raise Invalid("usage", f"{kept} is not an empty folder.", "Give `--keep` a new one.")
    with tempfile.TemporaryDirectory(prefix="cl-demo-") as folder:
        stage = _Stage(Path(folder).resolve(), kept, narrates_on_stderr=run.as_json)
        sandbox = stage.sandbox("trim-names")
        opening = "change new trim-names --why 'Names keep stray spaces'"
        stage.play("A shop keeps stray spaces in names. An agent opens a change.", opening)
        _write(sandbox, demo_shop.FALSE_DONE)
        narration = 'It writes a claim and a test that asserts next to nothing, and says "done". The suite is green.'
        stage.play(narration, "prove trim-names", refused=True)
        _write(sandbox, demo_shop.FIX)
        narration = "Refused. So it writes the fix, and a real test. The receipt of `docs` is reused."
        stage.play(narration, "prove trim-names")
        stage.play("A person accepts. Here the demo plays that part.", "accept trim-names --yes")
        stage.play("Land proves the merged tree from the same receipts, and moves main.", "land trim-names")
        stage.play("The spec now contains the scenario, and names the test that proves it.", "spec trace")
        if kept:
            _leave_open_changes(stage)
    return Demo(stage.steps, kept and stage.shop)


def _leave_open_changes(stage: "_Stage") -> None:
    for work in demo_shop.OPEN:
        parent = f" --parent {work.parent}" if work.parent else ""
        stage.play("An agent opens another change.", f"change new {work.id} --why {shlex.quote(work.why)}{parent}")
        _write(stage.sandbox(work.id), work.with_contract())
        stage.play("It does the work, and proves it.", f"prove {work.id}", refused=not work.is_proven)
    stage.play("One agent has a question.", demo_shop.QUESTION)


class _Stage:
    def __init__(self, folder: Path, place: Path | None, *, narrates_on_stderr: bool) -> None:
        self.shop = (place or folder) / "shop"
        self.steps: list[DemoStep] = []
        self._stream = sys.stderr if narrates_on_stderr else sys.stdout
        kept = environment.values_of(_KEPT_VARIABLES)
        self._env = kept | {"HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
        if place:  # the user's own cl trusts only the receipts that bear its seal
            self._env["XDG_STATE_HOME"] = str(records.user_folder().parent)
        _write(folder, {".gitconfig": "[user]\nname = Demo\nemail = demo@example.com\n"})
        _write(self.shop, demo_shop.SHOP | {"changeloop.yaml": demo_shop.CONFIG.format(python=sys.executable)})
        forget_inherited_repository(Git(self.shop))
        git = Git(self.shop, self._env | {"GIT_CONFIG_GLOBAL": str(folder / ".gitconfig")})
        git.run("init", "--quiet", "--initial-branch=main")
        git.run("add", ".")
        git.run("commit", "--quiet", "-m", "Open the shop")

    def sandbox(self, change_id: str) -> Path:
        return self.shop.with_name("shop.sandboxes") / change_id

    def play(self, narration: str, words: str, *, refused: bool = False) -> None:
        text.emit([text.paint(f"# {narration}", "cyan"), text.paint(f"$ cl {words}", "bold")], self._stream)
        argv = [sys.executable, "-c", _START.format(list(filter(None, sys.path))), *shlex.split(words)]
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
