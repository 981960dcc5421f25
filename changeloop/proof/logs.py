"""Making a run's words fit to keep: bounded in size, without the scratch's path, and without secrets."""

from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.contract.config import redactor_for
from changeloop.proof.outcome import Outcome
from changeloop.proof.receipts import WORKTREE
from changeloop.proof.results import Result
from changeloop.store.files import bounded
from changeloop.store.redaction import Redactor

if TYPE_CHECKING:
    from changeloop.contract.schema import Check, Config


class Cleaner:
    def __init__(self, config: "Config", check: "Check", worktree: Path) -> None:
        self._worktree = str(worktree)
        self._own = Redactor(config.redact, check.env)
        self._all = redactor_for(config)

    def text(self, text: str) -> str:
        return self._without(self._all, text)

    def outcome(self, outcome: Outcome) -> Outcome:
        """A test's id must not depend on what other checks declare, since they are not in the key."""
        tests = [
            test._replace(
                suite=self._without(self._own, test.suite),
                name=self._name(test),
                message=self.text(test.message),
            )
            for test in outcome.tests
        ]
        remarks = [r._replace(message=self.text(r.message), fix=self.text(r.fix)) for r in outcome.remarks]
        artifacts = {self.text(name): self._artifact(content) for name, content in outcome.artifacts.items()}
        return outcome._replace(note=self.text(outcome.note), tests=tests, remarks=remarks, artifacts=artifacts)

    def log(self, path: Path) -> bytes:
        return self.text(bounded(path)).encode()

    def _artifact(self, content: bytes) -> bytes:
        if b"\0" in content:
            return content
        return self.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _name(self, test: Result) -> str:
        """Claims go by the function's name, so only the parameters are redacted."""
        parameters = test.name.removeprefix(test.function)
        return test.function.replace(self._worktree, WORKTREE) + self._without(self._own, parameters)

    def _without(self, redactor: Redactor, text: str) -> str:
        return redactor(text.replace(self._worktree, WORKTREE))
