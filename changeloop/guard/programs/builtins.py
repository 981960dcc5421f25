"""The shell's own commands, and small programs whose output can be worked out."""

import os
import re
from itertools import zip_longest

from changeloop.guard.call import Call, Program, named, reading
from changeloop.guard.effects import SOME_NAME, UNKNOWN, derived_from, is_unknown
from changeloop.guard.expansion import BREAK, unescaped
from changeloop.guard.programs import wrappers


def cd(call: Call) -> str:
    scope, folder = call.scope, call.options().operand(0)
    if call.name == "pushd":
        scope.assign("DIRSTACK", scope.value("DIRSTACK") + BREAK + scope.folder)
    elif call.name == "popd":
        rest, _, folder = scope.value("DIRSTACK").rpartition(BREAK)
        scope.assign("DIRSTACK", rest or UNKNOWN)
    usual = {"-": scope.value("OLDPWD"), "": scope.value("HOME")}
    scope.enter(usual.get(folder, f"{folder}/"))
    return ""


def echo(call: Call) -> str:
    first = call.arguments[0] if call.arguments else ""
    flags = first if first.startswith("-") and not first.strip("-neE") else ""
    text = " ".join(call.arguments[bool(flags) :])
    return (unescaped(text) if "e" in flags else text) + ("" if "n" in flags else "\n")


def printf(call: Call) -> str:
    options = call.options("-v", stop_at_operand=True)
    template, values = unescaped(options.operand(0)), options.operands[1:]
    pieces = re.split(r"%[-+ #0-9.]*[a-zA-Z]", template)
    slots = len(pieces) - 1
    rounds = [values[start : start + slots] for start in range(0, len(values), slots)] if slots and values else [[]]
    call.scope.trace.spend(len(rounds) * len(template) // 100)
    text = "".join(piece + value for filled in rounds for piece, value in zip_longest(pieces, filled, fillvalue=""))
    if name := options.value("-v"):
        call.scope.assign(name, text)
        return ""
    return text


def read(call: Call) -> str:
    options = call.options("-a -d -n -N -p -t -u" if call.name == "read" else "-d -n -O -s -u")
    names = [*options.operands, *options.values("-a")] or ["REPLY"]
    if call.name != "read" or options.has("-a"):
        values = [BREAK.join(call.stdin.splitlines() if call.name != "read" else call.stdin.split())]
    else:
        values = call.stdin.partition("\n")[0].split(maxsplit=len(names) - 1)
    for position, name in enumerate(names):
        if name.isidentifier():
            call.scope.assign(name, values[position] if position < len(values) else derived_from(call.stdin))
    return ""


def set_(call: Call) -> str:
    if call.name == "shift":
        call.shell.set_arguments(call.scope.value("@").split(BREAK)[1:] or [UNKNOWN])
    elif "--" in call.arguments:
        call.shell.set_arguments(call.arguments[call.arguments.index("--") + 1 :])
    return ""


def eval_(call: Call) -> str:
    return call.shell.run_script(" ".join(call.arguments))


def trap(call: Call) -> str:
    operands = call.options().operands
    if len(operands) > 1 and operands[0] != "-":
        call.shell.subshell().run_script(operands[0])
    return ""


def path_printer(call: Call) -> str:
    word = call.options("-s --suffix --relative-to").operand(0)
    if call.name == "pwd":
        return call.scope.folder + "\n"
    if call.name == "basename":
        return (SOME_NAME if is_unknown(word) else os.path.basename(word.rstrip("/"))) + "\n"
    if is_unknown(word):
        return word
    if call.name == "dirname":
        return (os.path.dirname(word.rstrip("/")) or ".") + "\n"
    return os.path.join(call.scope.path(word), "") if os.path.islink(call.scope.path(word)) else call.scope.path(word)


def mktemp(call: Call) -> str:
    options = call.options("-p --suffix")
    template = options.operand(0)
    in_temporary = not template or options.has("-t --tmpdir")
    folder = options.value("-p --tmpdir") or (call.scope.value("TMPDIR") if in_temporary else ".")
    path = os.path.join(folder, f"{template or 'tmp.'}{SOME_NAME}")
    call.writes([path])
    return path + "\n"


def which(call: Call) -> str:
    return f"/usr/bin/{call.options().operand(0)}\n"


def sets_the_environment(call: Call) -> str | None:
    """As in `eval "$(pyenv init -)"`, which is no unknown command."""
    if call.name == "ssh-agent" or {"init", "hook", "env", "activate", "export", "shell"} & set(call.arguments[:2]):
        return ""
    return wrappers.runner(call)


_SILENT = ": true false test [ exit return break continue sleep wait shopt ulimit umask hash alias unalias"

PROGRAMS: dict[str, Program] = {
    **reading("cd pushd popd", cd),
    **reading("echo", echo),
    **reading("printf", printf),
    **reading("read mapfile readarray", read),
    **reading("set shift", set_),
    **reading("eval", eval_),
    **reading("trap", trap),
    **reading("pwd basename dirname realpath readlink", path_printer),
    "mktemp": mktemp,
    **reading("which whereis", which),
    **reading("date whoami id hostname uname nproc seq uuidgen arch expr", lambda call: SOME_NAME + "\n"),
    **reading(_SILENT, lambda call: ""),
    **named("ssh-agent pyenv rbenv nodenv fnm direnv mise opam conda mamba micromamba", sets_the_environment),
}
