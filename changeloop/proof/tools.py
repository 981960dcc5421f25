"""Asking a check's `tools` in the tree that is being judged, since a tree may choose its own tools' versions."""

import re
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from changeloop.contract import parts
from changeloop.contract.parts import Part
from changeloop.contract.schema import Check, Config
from changeloop.sandbox import environment, shell, stages
from changeloop.sandbox.output import Output
from changeloop.sandbox.scratch import TOOLS_PREFIX, Scratch
from changeloop.store import records, work
from changeloop.store.project import Project

_SECONDS = 60
_ASKS_A_VERSION = r"\S.* (--version|-version|version|-V|-v|-vV)"
_ON_THE_PATH = r"(/[\w./+-]*)?[\w.+-]+ \S+"
_NEEDS_THE_SETUP = r"venv/|node_modules/|\b(npx|bunx|(uv|poetry|pdm|pipenv) run|bundle exec|(npm|pnpm|yarn) +\w)"


def ask(project: Project, config: Config, check: Check, command: str, tree: str, parent: str) -> str | None:
    """What the command prints, or None if it fails."""
    question = _Question(project, config, environment.of_check(check), command, tree, parent)
    ways = []
    if re.fullmatch(_ASKS_A_VERSION, command) and re.fullmatch(_ON_THE_PATH, command):
        ways.append(question.among_the_settings)
    if not config.setup.run or not re.search(_NEEDS_THE_SETUP, command):
        ways.append(question.in_the_tree)
    if config.setup.run:
        ways.append(question.after_the_setup)
    for way in ways:
        with suppress(ChildProcessError, stages.SetupFailed):
            return way()
    return None


class _Question(NamedTuple):
    project: Project
    config: Config
    variables: environment.Variables
    command: str
    tree: str
    parent: str

    def among_the_settings(self) -> str:
        """`node --version` reads at most a file such as `.nvmrc`. Those seldom change, which keeps `status` quick."""
        return self._answer(TOOLS_PREFIX, parts.part_of(self.project, self.tree, []), writes=False)

    def in_the_tree(self) -> str:
        return self._answer(f"{TOOLS_PREFIX}-tree", parts.whole(self.project, self.tree))

    def after_the_setup(self) -> str:
        answer = partial(self._answer, f"{TOOLS_PREFIX}-setup", parts.whole(self.project, self.tree), set_up=True)
        if not re.fullmatch(_ASKS_A_VERSION, self.command):
            return answer()
        made_by = stages.stages_of(self.project, self.config, self.tree)[-1].key
        settings = parts.part_of(self.project, self.tree, []).digest
        question = ("version", self.command, made_by, settings, self.variables.digests())
        return self.project.cache.remember(question, answer)

    def _answer(self, name: str, part: Part, *, writes: bool = True, set_up: bool = False) -> str:
        config = self.config
        if not set_up:
            config = config._replace(setup=config.setup._replace(run=None, keep=[]))
        state = records.digest(part.digest, stages.stages_of(self.project, config, self.tree))
        answers, question = _answers(self.project), records.digest(self.command, name, state, self.variables)
        if question not in answers:
            answers[question] = None
            with self.project.locks.hold(name):
                scratch = Scratch(self.project, config, name)
                is_there = scratch.tree and (scratch.path / ".git").exists()
                if writes or not is_there or work.recall(self.project, name, "holds") != {"state": state}:
                    work.note(self.project, name, "holds", {})
                    stages.hold(scratch, config, self.tree, self.parent, part, Output())
                    work.note(self.project, name, "holds", {"state": state})
                output = Output()
                if shell.run(self.command, scratch.path, self.variables.environment(), output, _SECONDS).code == 0:
                    answers[question] = output.text().replace(str(scratch.path), "")
        if (answer := answers[question]) is None:
            raise ChildProcessError(self.command)
        return answer


def forget_answers() -> None:
    _answers.cache_clear()


@cache
def _answers(project: Project) -> dict[str, str | None]:
    """One command judges many times, and asks each question once."""
    return {}
