"""Splitting a setup command into the install that can be kept, and the rest."""

import re
from typing import NamedTuple

from changeloop.contract import shell_syntax
from changeloop.contract.installs import BuildsFromSource, Reads, node, python
from changeloop.contract.shell_syntax import Command, Step
from changeloop.contract.tree_files import TreeFiles

_READ_NOTHING = ("echo", "printf", "mkdir", "touch", "true", ":")
_SETS_THE_SHELL_UP = r"cd( [^$]*)?|set( .*)?|(\.|source) (?!\.\.)[\w.][\w./-]*/bin/activate"
_FETCHES = {
    ("cargo", "fetch"): ("Cargo.toml", "Cargo.lock", ".cargo/", "rust-toolchain*"),
    ("go", "mod", "download"): ("go.mod", "go.sum", "go.work"),
}


class Split(NamedTuple):
    install: str
    reads: Reads  # of the install
    build: str  # empty where all of the command is understood
    builds_from_source: bool  # the rest holds an installer that is known to read the project's code
    node_install: str = ""  # with `other_install`, the same as `install`. Both are empty if there is a `build`
    other_install: str = ""


def split(files: TreeFiles, script: str) -> Split:
    """Both parts are whole scripts, so that each keeps the `cd`, `set` and `export` that come before it."""
    reads: Reads = []
    installs: list[Step] = []
    rest: list[Step] = []
    is_in_venv = builds_from_source = False
    for step in shell_syntax.steps_of(script):
        if step.command and _only_sets_the_shell_up(step.command):
            is_in_venv |= step.command.words[:1] in (["."], ["source"])
            rest += [step] if rest else []
            continue
        try:
            known = _reads_of(files, step.command, is_in_venv=is_in_venv)
        except BuildsFromSource:
            known, builds_from_source = None, True
        if known is None or rest:
            rest.append(step)
        else:
            installs.append(step)
            reads += known
    install = shell_syntax.without(script, rest) if installs else ""
    found = Split(install, reads, shell_syntax.without(script, installs) if rest else "", builds_from_source)
    by_node = [step for step in installs if step.command and step.command.words[0] in node.MANAGERS]
    if rest or not by_node:
        return found
    others = [step for step in installs if step not in by_node]
    other_install = shell_syntax.without(script, by_node) if others else ""
    return found._replace(node_install=shell_syntax.without(script, others), other_install=other_install)


def _only_sets_the_shell_up(command: Command) -> bool:
    return not command.words or bool(re.fullmatch(_SETS_THE_SHELL_UP, " ".join(command.words)))


def _reads_of(files: TreeFiles, command: Command | None, *, is_in_venv: bool) -> Reads | None:
    if not command or "$" in "".join(command.words):
        return None
    if command.words[0] in _READ_NOTHING:
        return None if any(re.search(r"[*?]", word) for word in command.words) else []
    for start, manifests in _FETCHES.items():
        if tuple(command.words[: len(start)]) == start:
            return [files.digest(manifests)]
    return node.reads_of(files, command) or python.reads_of(files, command, is_in_venv=is_in_venv)
