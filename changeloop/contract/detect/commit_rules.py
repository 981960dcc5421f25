"""What a project asks of its commits: pre-commit's hooks, and Conventional Commits."""

import re
import shutil
from collections.abc import Sequence

from changeloop.contract.detect.ecosystem import CommitRules
from changeloop.contract.detect.folder import Folder

_PRE_COMMIT = ".pre-commit-config.yaml"
_COMMITLINT = (".commitlintrc*", "commitlint.config.*", ".cz.*", "cz.toml", ".czrc")
_ASKS_FOR_TYPES = r"commitlint|commitizen|conventional-pre-commit"
_TYPED_SUBJECT = r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\(.*\))?!?: "
_FEWEST_COMMITS = 5


def detect(top: Folder, subjects: Sequence[str]) -> CommitRules:
    """`subjects` are those of the latest commits."""
    settings = "".join(map(top.text, top.has(_PRE_COMMIT, "package.json", "pyproject.toml")))
    typed = sum(bool(re.match(_TYPED_SUBJECT, subject)) for subject in subjects)
    is_the_habit = typed >= max(_FEWEST_COMMITS, 0.8 * len(subjects))
    is_asked_for = top.matching(*(f"/{name}" for name in _COMMITLINT)) or re.search(_ASKS_FOR_TYPES, settings)
    rules = CommitRules(is_conventional=bool(is_the_habit or is_asked_for))
    if not top.has(_PRE_COMMIT):
        return rules
    program = next(filter(shutil.which, ("pre-commit", "prek")), None)
    return rules._replace(hooks=f"{program or 'pre-commit'} run --files {{changed}}", can_run_hooks=bool(program))
