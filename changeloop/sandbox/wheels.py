"""uv keeps the wheel that it built from a folder until the time of that folder's manifest changes.

A scratch keeps its path and its unedited files, so uv would install the code of an earlier run.
"""

import os
import re

from changeloop.contract import kinds, needs, patterns
from changeloop.contract.schema import Check, Config
from changeloop.sandbox.scratch import Scratch
from changeloop.store.project import Project

_MANIFESTS = ("pyproject.toml", "setup.py")
_PROGRAMS = {"uv", "uvx"}
# A plain `uv run` finds all that it needs where the setup's uv put it.
_INSTALLS_MORE = r"\buvx\b|\buv (?!run (--(frozen|locked|no-sync|offline) )*\w)"


def may_install(project: Project, config: Config, check: Check, tree: str) -> bool:
    """Whether the check itself may have uv install a folder."""
    if not kinds.reads_tree(check):
        return False
    own = needs.of_check(project, config, check, tree)
    if _PROGRAMS.isdisjoint(map(os.path.basename, own.programs)):
        return False
    commands = "\n".join(map(kinds.command_text, [*kinds.commands_of(check), check.run_tests or ""]))
    is_set_up = "uv" in needs.of_setup(project, config, tree).programs
    return not is_set_up or "uv run " not in commands or bool(re.search(_INSTALLS_MORE, commands))


def outdate(scratch: Scratch) -> None:
    for path in patterns.matches_in(scratch.project, scratch.tree, _MANIFESTS):
        manifest = (scratch.path / path).resolve()
        if manifest.is_file() and manifest.is_relative_to(scratch.path.resolve()):
            manifest.touch()
