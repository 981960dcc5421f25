"""A check's key: a digest of everything that its result may depend on."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from changeloop.contract import kinds, links, patterns, scripts
from changeloop.contract.record import as_data
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.git.process import GitError
from changeloop.sandbox import setup, shell
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Check, Config

# These can turn any run green, so they count whether or not a check declares them.
ALWAYS_KEYED = (
    *("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONPATH", "PYTHONOPTIMIZE"),
    *("NODE_OPTIONS", "GOFLAGS", "RUSTFLAGS", "MAKEFLAGS", "BASH_ENV"),
)
_RUNNER_INPUTS = (*kinds.RUNNER_FILES, *kinds.RUNNER_MANIFESTS, "!/openspec/")
_TOOL_SECONDS = 60


class Key(NamedTuple):
    digest: str
    parts: Json
    fault: str  # why no run under this key can count


def key_of(project: Project, config: "Config", name: str, tree: str, tools_in: Path, files: Sequence[str] = ()) -> Key:
    check = config.checks[name]
    reads_tree = kinds.reads_tree(check)
    inputs, idle = patterns.digest_matches(project, tree, kinds.inputs_of(check)) if reads_tree else ("", [])
    tools = tool_outputs(check, tools_in)
    parts = {
        "definition": records.digest(
            name, {field: value for field, value in as_data(check).items() if value and field != "fix"}
        ),
        "inputs": inputs,
        "runner": kinds.runs_tests(check) and patterns.digest_matches(project, tree, _RUNNER_INPUTS)[0],
        "links and attributes": reads_tree and links.digest_beyond(project, tree, kinds.inputs_of(check)),
        "scripts": _scripts_in(project, tree, check) if check.inputs else "",
        "files": list(files),
        "env": {name: records.digest(os.environ[name]) for name in (*check.env, *ALWAYS_KEYED) if name in os.environ},
        "tools": {command: records.digest(output) for command, output in tools.items()},
        "platform": platform(),
        **(setup.key_parts(project, config, tree) if reads_tree else {}),
    }
    if check.uses == "golden":
        file = check.options["file"]
        parts["golden"] = project.remember(("id at", tree, file), lambda: trees.ids_at(project.git, tree, [file]))
    faults = [f"the input `{pattern}` matches no file" for pattern in idle]
    if reads_tree and config.setup.run and config.setup.inputs:
        idle = patterns.digest_matches(project, tree, config.setup.inputs)[1]
        faults += (f"the setup's input `{pattern}` matches no file" for pattern in idle)
    faults += (f"the tool `{command}` failed" for command, output in tools.items() if output is None)
    return Key(records.digest(parts), parts, "; ".join(faults))


def tool_outputs(check: "Check", folder: Path) -> dict[str, str | None]:
    return {command: _tool_output(command, folder) for command in check.tools}


def platform() -> str:
    return f"{sys.platform}-{os.uname().machine}"


def watched_paths(config: "Config", check: "Check", paths: Sequence[str]) -> list[str]:
    """Those of the paths that enter the check's key."""
    groups = (kinds.inputs_of(check), _RUNNER_INPUTS if kinds.runs_tests(check) else (), setup.inputs_of(config))
    named = {*scripts.of_check(check), check.uses == "golden" and check.options["file"]}
    return list(
        dict.fromkeys(
            [*(path for group in groups for path in patterns.select(group, paths)), *filter(named.__contains__, paths)]
        )
    )


def why_different(project: Project, config: "Config", name: str, old: Json, tree: str, key: Key) -> str:
    """What changed since an earlier run, of which `old` has the tree and the key's parts."""

    def changed_files() -> list[str]:
        try:
            return watched_paths(config, config.checks[name], list(trees.differences(project.git, old["tree"], tree)))
        except GitError:  # git has collected the old snapshot
            return []

    was, now = old["parts"], key.parts
    causes = project.remember(("changed inputs", old["tree"], tree, name, config), changed_files)[:]
    if not causes and any(
        was.get(part) != now.get(part)
        for part in ("inputs", "runner", "scripts", "links and attributes", "setup inputs")
    ):
        causes.append("its inputs")
    if not causes and was.get("change") != now.get("change"):
        causes.append("the diff or the contract")
    causes += (
        f"${name}" for name in sorted({*was["env"], *now["env"]}) if was["env"].get(name) != now["env"].get(name)
    )
    causes += (
        f"the output of `{tool}`" for tool, output in now["tools"].items() if was["tools"].get(tool, output) != output
    )
    others = {
        "definition": "its definition",
        "setup": "the setup",
        "copies": "a copied file",
        "platform": "the platform",
        "base": "the base",
    }
    causes += (words for part, words in others.items() if was.get(part) != now.get(part))
    return f"{listing(causes)} changed" if causes else ""


def _scripts_in(project: Project, tree: str, check: "Check") -> str:
    """A script that a check starts is an input, whether or not it is declared."""
    return project.remember(
        ("scripts", tree, check), lambda: records.digest(patterns.files_at(project, tree, scripts.of_check(check)))
    )


@cache
def _tool_output(command: str, folder: Path) -> str | None:
    import tempfile

    with tempfile.NamedTemporaryFile() as log:
        ending = shell.run(command, folder, shell.environment(), Path(log.name), _TOOL_SECONDS)
        return os.fsdecode(log.read()).replace(str(folder), "") if ending.code == 0 else None
