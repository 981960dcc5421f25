"""A check's key: a digest of everything that its run can see."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from changeloop.contract import kinds, needs, parts
from changeloop.contract.schema import Config
from changeloop.errors import listing
from changeloop.git import trees
from changeloop.git.process import GitError
from changeloop.proof import quarantine, tools
from changeloop.sandbox import environment, programs, setup_command
from changeloop.store import records
from changeloop.store.project import Project


class KeyParts(NamedTuple):
    """Digests, kept apart so that cl can say what has changed."""

    definition: str
    platform: str
    test_files: list[str]  # for `run_tests`
    variables: dict[str, str]
    tools: dict[str, str]
    files: str = ""
    setup: str = ""
    setup_files: str = ""
    copies: str = ""
    change: str = ""  # for a check that reads the diff or the contract
    base: str = ""  # for a check that compares with the base


class Key(NamedTuple):
    parts: KeyParts
    digest: str
    fault: str = ""  # why no run under this key can count
    # Beside the digest, so that a receipt can cross machines: those earned here hold only for the same programs.
    programs: Mapping[str, str] = {}
    whole_tree: str = ""  # for a receipt whose setup turned out to read more than `setup_files`

    def with_parts(self, parts: KeyParts, fault: str = "") -> "Key":
        faults = "; ".join(filter(None, (self.fault, fault)))
        return self._replace(parts=parts, digest=records.digest(parts), fault=faults)


class LastRun(NamedTuple):
    tree: str
    parts: KeyParts
    programs: Mapping[str, str]


def key_of(project: Project, config: Config, name: str, tree: str, parent: str, files: Sequence[str] = ()) -> Key:
    """`parent` is the commit below the tree, in which the check's `tools` are asked."""
    check = config.checks[name]
    settings = check._replace(quarantine=quarantine.in_force(check))._asdict()
    definition = {field: value for field, value in settings.items() if value and field != "fix"}
    outputs = tool_outputs(project, config, name, tree, parent)
    faults = [f"the tool `{command}` failed" for command, output in outputs.items() if output is None]
    found = KeyParts(
        definition=records.digest(name, definition),
        platform=platform(),
        test_files=list(files),
        variables=environment.of_check(check).digests(),
        tools={command: records.digest(output) for command, output in outputs.items()},
    )
    if not kinds.reads_tree(check):
        return Key(found, records.digest(found), "; ".join(faults))
    own, shared = needs.of_check(project, config, check, tree), needs.of_setup(project, config, tree)
    found = found._replace(
        files=own.part.digest,
        setup=setup_command.settings_digest(config),
        setup_files=records.digest(shared.install_digest, shared.build_part and shared.build_part.digest),
        copies=setup_command.copies_digest(project, config, tree),
    )
    faults += (f"the input `{pattern}` matches no file" for pattern in own.part.idle)
    faults += (f"the setup's input `{pattern}` matches no file" for pattern in shared.idle)
    machine = programs.identities([*own.programs, *shared.programs])
    whole = parts.whole(project, tree).digest if config.setup.run else ""
    return Key(found, records.digest(found), "; ".join(faults), machine, whole)


def tool_outputs(project: Project, config: Config, name: str, tree: str, parent: str) -> dict[str, str | None]:
    check = config.checks[name]
    return {command: tools.ask(project, config, check, command, tree, parent) for command in check.tools}


def platform() -> str:
    return f"{sys.platform}-{os.uname().machine}"


def why_different(project: Project, config: Config, name: str, last: LastRun, tree: str, key: Key) -> str:
    question = ("changed inputs", last.tree, tree, name, config)
    files = project.cache.remember(question, lambda: _changed_files(project, config, name, last.tree, tree))
    was, now = last.parts, key.parts
    causes = list(files)
    if not causes and was.files != now.files:
        causes.append("its inputs")
    elif not causes and was.setup_files != now.setup_files:
        causes.append("what the setup reads")
    elif not causes and was.change != now.change:
        causes.append("the diff or the contract")
    causes += (f"${name}" for name in _differing(was.variables, now.variables))
    causes += (f"the output of `{tool}`" for tool in _differing(was.tools, now.tools) if tool in was.tools)
    for program in _differing(last.programs, key.programs):
        causes.append(program if program.startswith("$") else f"the program `{program}`")
    others = {
        "its definition": was.definition != now.definition,
        "the setup": was.setup != now.setup,
        "a copied file": was.copies != now.copies,
        "the platform": was.platform != now.platform,
        "the base": was.base != now.base,
    }
    causes += (words for words, differs in others.items() if differs)
    return f"{listing(causes)} changed" if causes else ""


def _changed_files(project: Project, config: Config, name: str, old: str, new: str) -> list[str]:
    if not kinds.reads_tree(check := config.checks[name]):
        return []
    try:
        changed = list(trees.differences(project.git, old, new))
    except GitError:  # git has collected the old snapshot
        return []
    seen = needs.of_check(project, config, check, new).part.among(changed)
    build = needs.of_setup(project, config, new).build_part
    if seen or not build:
        return seen
    return [f"{path}, which the setup may read," for path in build.among(changed)[:1]]


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    return (name for name in sorted({*old, *new}) if old.get(name) != new.get(name))
