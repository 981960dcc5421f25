"""Runs another check's tests on mutants, within a budget."""

import time
from collections.abc import Sequence

from changeloop.git import trees
from changeloop.proof import command
from changeloop.proof.mutation.mutant import Mutant
from changeloop.proof.trial import CannotRun, Outcome, Trial
from changeloop.store import files

_PATIENCE = 3  # times the unbroken run, after which a mutant is taken to hang
_GRACE_SECONDS = 5

SPENT = Outcome("inconclusive", "the budget was spent")


class Engine:
    def __init__(self, trial: Trial, test_files: Sequence[str] = ()) -> None:
        """Starts with the code as it is: unless the tests pass here and now, their failing says nothing."""
        self._trial = trial
        self._test_files = test_files
        self.check: str = trial.options["check"]
        self._deadline = time.monotonic() + min(trial.options["budget"], trial.seconds_left())
        self._patience = trial.job.config.checks[self.check].timeout
        started = time.monotonic()
        self.unbroken = self._run(trial.change.tree)
        if test_files and self.unbroken.status != "pass" and self.unbroken.category != "timeout":
            self._test_files, started = (), time.monotonic()  # they may need the others
            self.unbroken = self._run(trial.change.tree)
        self._patience = min(self._patience, _PATIENCE * (time.monotonic() - started) + _GRACE_SECONDS)

    def attempt(self, mutant: Mutant) -> Outcome:
        """`fail` if the tests notice the mutant, and `pass` if it survives."""
        if self.unbroken.status != "pass":
            return Outcome("inconclusive", f"{self.check} did not pass on the change ({self.unbroken.note or 'fail'})")
        left = self._deadline - time.monotonic()
        if left <= 0:
            return SPENT
        result = self._run(self._tree_with(mutant))
        if result.category == "timeout":
            result = SPENT if left < self._patience else Outcome("fail", "it hangs")
        elif result.category == "setup":
            result = Outcome("fail", "it does not build")
        self._trial.say(
            f"With {mutant.path}:{mutant.line} broken, {self.check} is {result.status}. {result.note}".rstrip()
        )
        return result

    def _tree_with(self, mutant: Mutant) -> str:
        git, tree = self._trial.git, self._trial.change.tree
        mode = trees.listing(git, tree, [mutant.path])[mutant.path].mode
        entry = None if mutant.content is None else trees.store(git, mutant.content)._replace(mode=mode)
        return trees.edited(git, tree, {mutant.path: entry})

    def _run(self, tree: str) -> Outcome:
        left = round(max(0.1, self._deadline - time.monotonic()), 1)
        job = self._trial.job._replace(name=self.check, tree=tree, files=self._test_files)
        with self._trial.context.nested(job, "attempt") as attempt:
            try:
                return command.run_once(attempt, min(left, self._patience))
            except CannotRun as error:
                return Outcome("error", error.cause, category=error.category)
            finally:
                files.delete(attempt.folder)
