"""Finds the function that knows a program, and calls it."""

from collections.abc import Sequence

from changeloop.guard.call import Call, Program
from changeloop.guard.effects import COMMAND, DOWNLOADED, RUN, is_literal
from changeloop.guard.programs import (
    archives,
    builtins,
    files,
    finding,
    git,
    interpreters,
    machine,
    network,
    outward,
    own,
    readers,
    tools,
    wrappers,
)
from changeloop.guard.shell import Shell

# The commonest come first: the hook loads a module only when those before it do not know the program.
_MODULES = (builtins, readers, files, git, finding, wrappers, interpreters, own, network, archives, machine, outward)


def run(shell: Shell, words: Sequence[str]) -> str:
    if not words:
        return ""
    path, *arguments = words
    name = _usual_name(path)
    # `git NAME` runs the program `git-NAME`, so the two are one command.
    if name.startswith("git-") and is_literal(name) and shell.scope.content(path) is None:
        shell.scope.note(COMMAND, " ".join([name, *arguments]))
        path, name, arguments = "git", "git", [name.removeprefix("git-"), *arguments]
    call = Call(shell, name, arguments)
    shell.scope.note(COMMAND, " ".join([path.rpartition("/")[2], *arguments]))
    printed = None
    if not is_literal(call.name):
        shell.scope.note("remote-code" if DOWNLOADED in path else "unknown-command", " ".join(words[:7]))
    elif "/" in path and shell.scope.content(path) is not None:
        interpreters.written_program(call, path)
    elif arguments in (["--help"], ["--version"]):
        call.only_reads = True
    else:
        with shell.deeper():
            printed = _program(call.name)(call)
    if not call.only_reads:
        shell.scope.note(RUN, call.name)
    return call.unknown_output if printed is None else printed


def _usual_name(path: str) -> str:
    """Without the folder, and the version in `python3.12`, `mkfs.ext4` or `vercel@latest`."""
    name = path.rpartition("/")[2].removesuffix(".exe")
    name = name.partition("@")[0] or name
    if name.startswith(("mkfs.", "newfs_")):
        return "mkfs"
    stem = name.rstrip("0123456789.")
    return stem if stem in ("python", "pypy", "pip", "perl", "ruby", "php", "lua") else name


def _program(name: str) -> Program:
    for module in _MODULES:
        known: dict[str, Program] = module.PROGRAMS
        if name in known:
            return known[name]
    return tools.any_tool
