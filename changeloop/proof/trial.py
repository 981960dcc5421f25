"""The interface behind `uses:`. A kind of check is a module with `run(trial: Trial) -> Outcome`."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.contract import patterns
from changeloop.git import trees
from changeloop.proof import hunks
from changeloop.proof.context import RunContext
from changeloop.proof.job import About
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.reports import Level, Remark
from changeloop.sandbox import shell
from changeloop.sandbox.output import Output
from changeloop.store import records

__all__ = ["CannotRun", "Outcome", "Trial", "judged", "remark"]

MOST_OUTPUT_BYTES = 16 << 20


class Ran(NamedTuple):
    code: int
    output: bytes  # stdout; stderr goes to the log


class Trial:
    def __init__(self, context: RunContext) -> None:
        self.context = context
        self.job = context.job
        self.git = context.project.git
        self.options = context.job.check.options
        self._printed = Output(MOST_OUTPUT_BYTES)
        self._deadline = time.monotonic() + context.job.check.timeout

    @property
    def change(self) -> About:
        assert self.job.about
        return self.job.about

    def files(self, wanted: Sequence[str] = ("**",)) -> list[hunks.ChangedFile]:
        """The files that the change touches and the patterns select. Its contract is among them."""
        sides = self.change.base, self.change.tree
        diff = trees.differences(self.git, *sides)
        return hunks.changed_files(self.git, {path: diff[path] for path in patterns.select(wanted, diff)}, sides)

    def checkout(self, tree: str = "") -> Path:
        """A worktree that contains the check's inputs, from the tree under proof or another, and is set up."""
        self.context.hold(tree or self.job.tree)
        return self.context.scratch.path

    def run(self, command: str | list[str], stdin: bytes = b"", timeout: float | None = None) -> Ran:
        """Run a command in the checkout, with the check's service and isolation."""
        if not self.context.part:
            self.checkout()
        given = self.context.folder / "stdin"
        given.write_bytes(stdin)
        self._printed.clear()
        left = self.seconds_left()
        ending = self.context.run(command, min(timeout or left, left), stdin=given, stdout=self._printed)
        if ending.mishap or ending.code is None:
            raise CannotRun(ending.mishap)
        if self._printed.size > MOST_OUTPUT_BYTES:
            raise CannotRun(f"it printed more than {MOST_OUTPUT_BYTES >> 20} MiB")
        return Ran(ending.code, self.last_output())

    def last_output(self) -> bytes:
        """What the last command printed, even if it did not reach its end."""
        return self._printed.content[:MOST_OUTPUT_BYTES]

    def say(self, text: str) -> None:
        """Add to the log."""
        self.context.log.say(text)

    def keep(self, name: str, content: bytes) -> None:
        """Keep a file with the receipt."""
        self.context.kept[Path(name).name] = content

    def seconds_left(self) -> float:
        """Long work calls this now and then, since it is what ends the work on a time-out or Ctrl-C."""
        shell.refuse_if_stopping()
        if (left := self._deadline - time.monotonic()) <= 0:
            raise CannotRun(f"it ran past its time-out of {self.job.check.timeout:g} s")
        return round(left, 1) or left


def remark(file: str, line: int | None, rule: str, message: str, fix: str, level: Level = "error") -> Remark:
    """An `error` fails the check. A `warning` is shown to the person who accepts."""
    return Remark(file, line, rule, level, message, fix, records.digest(file, rule, line)[:16])


def judged(remarks: Iterable[Remark], note: str = "") -> Outcome:
    errors_first = sorted(remarks, key=lambda found: found.level != "error")
    fails = any(found.level == "error" for found in errors_first)
    return Outcome("fail" if fails else "pass", note, remarks=errors_first)
