"""`find` and `fd`: what they find stands as one path below each place that they search."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise

from changeloop.guard.call import Call, Options, Program, reading
from changeloop.guard.effects import SOME_NAME

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


def find(call: Call) -> str:
    words = list(call.arguments)
    while words and words[0] in ("-H", "-L", "-P", "-E", "-x"):
        del words[0]
    count = next((at for at, word in enumerate(words) if word.startswith("-") or word in ("(", "!")), len(words))
    found = [os.path.join(root, name) for root in words[:count] or ["."] for name in _names(words[count:])]
    printed = ""
    rest = iter(words[count:])
    for word in rest:
        if word == "-delete":
            call.deletes(found)
        elif word in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            call.writes([next(rest, "")])
        elif word in _RUNS:
            printed += call.run_for_each(list(_until_end(rest)), "{}", found)
    if "-printf" in words:
        return call.unknown_output
    return printed or "".join(f"{path}\n" for path in found)


def fd(call: Call) -> str:
    words = call.arguments
    at = next((at for at, word in enumerate(words) if word in ("-x", "-X", "--exec", "--exec-batch")), len(words))
    options = Options(words[:at], "-e -t -d -E -S --extension --type --max-depth --exclude --search-path")
    found = [os.path.join(root, SOME_NAME) for root in options.operands[1:] + options.values("--search-path") or ["."]]
    if command := list(_until_end(iter(words[at + 1 :]))):
        return call.run_for_each(command if "{" in "".join(command) else [*command, "{}"], "{}", found)
    return "".join(f"{path}\n" for path in found)


def _names(tests: Sequence[str]) -> list[str]:
    """Names without a wildcard are kept, because `-name id_rsa` says what is found."""
    if {"!", "-not", "-prune"} & set(tests):
        return [SOME_NAME]
    names = [name for test, name in pairwise(tests) if test in ("-name", "-iname")]
    return [name.replace("*", SOME_NAME) for name in names if name not in (".", "..")] or [SOME_NAME]


def _until_end(words: Iterator[str]) -> Iterator[str]:
    last = ""
    for word in words:
        if word == ";" or (word == "+" and last == "{}"):
            return
        yield word
        last = word


PROGRAMS: dict[str, Program] = {**reading("find", find), **reading("fd fdfind", fd)}
