"""awk programs, which can run commands and write files."""

import re

from changeloop.guard.call import Call
from changeloop.guard.effects import UNKNOWN

# Strings and patterns are tokens of their own, so that the words in them count for nothing.
_TOKEN = r""""(?:[^"\\]|\\.)*+"?|(?:^|(?<=[~(&|!;}\n])) ?/(?:[^/\\\n]|\\.){1,500}+/|\w+|\|\||>>|\S|\n"""


def follow(call: Call, script: str) -> None:
    tokens = re.findall(_TOKEN, script)
    call.scope.trace.spend(len(tokens) // 2)
    is_printing = False
    for at, token in enumerate(tokens):
        first, second, third = [*tokens[at + 1 : at + 4], "", "", ""][:3]
        is_printing = token in ("print", "printf") or (is_printing and token not in (";", "}", "\n"))
        if token == "system" and first == "(":
            _run(call, _text(second) + ("" if third == ")" else UNKNOWN))
        elif token == "|":
            _run(call, _text(tokens[at - 1] if first == "getline" else first))
        elif token in (">", ">>") and is_printing and first.startswith('"'):
            call.writes([_text(first)])


def _run(call: Call, script: str) -> None:
    call.shell.subshell(UNKNOWN).run_script(script)


def _text(token: str) -> str:
    return token[1:-1].replace('\\"', '"') if token.startswith('"') else UNKNOWN
