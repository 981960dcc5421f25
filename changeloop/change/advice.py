"""What a person should know as a change opens or lands, though it stops nothing."""

import re
from collections.abc import Iterator
from pathlib import Path

from changeloop.change import checkouts
from changeloop.contract import kinds
from changeloop.contract.schema import Config
from changeloop.errors import listing
from changeloop.git import hooks, refs
from changeloop.git.process import Git
from changeloop.store.project import Project

_RUNS_THE_HOOKS = r"\b(pre-commit|pre_commit|prek|lefthook|lint-staged)\b"


def on_upstream(project: Project, target: str) -> Iterator[str]:
    """As of the last fetch, since only a few commands use the network."""
    fields = "--format=%(upstream:short) %(upstream:track,nobracket)"
    told = project.git.using(LC_ALL="C").run("for-each-ref", fields, refs.branch_ref(target))
    if behind := re.search(r"behind (\d+)$", told):
        commits = "1 commit" if behind[1] == "1" else f"{behind[1]} commits"
        yield f"{target} is {commits} behind {told.split()[0]}, so proofs here miss what others have pushed."


def on_uncommitted_work(change_id: str, checkout: Path, command: str) -> Iterator[str]:
    contract = f"{kinds.contract_folder(change_id)}/"  # which is adopted
    paths = [
        path
        for path in checkouts.uncommitted(checkout)
        if not contract.startswith(path) and not path.startswith(contract)
    ]
    if paths:
        yield f"The uncommitted work in {checkout} is not in the change: {listing(paths)}. `{command}` moves it in."


def on_missing_hooks(checkout: Path, sandbox: Path) -> Iterator[str]:
    if (ours := hooks.installed(Git(checkout))) and (missing := set(ours) - set(hooks.installed(Git(sandbox)))):
        yield (
            f"Commits in the sandbox will not run your git hooks ({listing(sorted(missing))}), since `core.hooksPath` "
            "names a folder that it lacks. Install them in `setup.run`, or list that folder under `setup.copy`."
        )


def on_pre_commit(git: Git, config: Config) -> Iterator[str]:
    commands = (kinds.command_text(check.run) for check in config.checks.values())
    if "pre-commit" in hooks.installed(git) and not any(re.search(_RUNS_THE_HOOKS, command) for command in commands):
        yield "Land does not run your pre-commit hook. To have it count, make what it runs a check in changeloop.yaml."
