"""Making a run's words fit to keep: without the scratch's path and without secrets."""

from pathlib import Path

from changeloop.contract.schema import Check, Config
from changeloop.proof.outcome import Outcome
from changeloop.proof.receipts import WORKTREE
from changeloop.proof.results import Result
from changeloop.sandbox import environment
from changeloop.sandbox.secrets import redactor_for
from changeloop.store.project import Project
from changeloop.store.redaction import Redactor


class Cleaner:
    def __init__(self, project: Project, config: Config, check: Check, worktree: Path) -> None:
        self._worktree = str(worktree)
        variables = [*check.env, *check.pass_env, *config.setup.env, *config.setup.pass_env]
        self._own = self._all = redactor_for(project, config)
        if set(variables) != set(environment.declared_names(config)):
            self._own = redactor_for(project, config, variables)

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
        remarks = [
            remark._replace(message=self.text(remark.message), fix=self.text(remark.fix)) for remark in outcome.remarks
        ]
        artifacts = {self.text(name): self._artifact(content) for name, content in outcome.artifacts.items()}
        return outcome._replace(note=self.text(outcome.note), tests=tests, remarks=remarks, artifacts=artifacts)

    def _artifact(self, content: bytes) -> bytes:
        """A picture or an archive could contain the shape of a secret by chance, so it loses only known values."""
        clean = self._all.without_values if b"\0" in content else self.text
        return clean(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def _name(self, test: Result) -> str:
        """Claims go by the function's name, so that loses only a value that cannot be one of its words."""
        parameters = test.name.removeprefix(test.function)
        function = self._own.without_tokens(test.function.replace(self._worktree, WORKTREE))
        return function + self._without(self._own, parameters)

    def _without(self, redactor: Redactor, text: str) -> str:
        return redactor(text.replace(self._worktree, WORKTREE))
