"""From a word as written to the arguments that it becomes. Globs stay as they are, for the policy to match."""

import os
import re
from fnmatch import fnmatchcase
from typing import Protocol

from tree_sitter import Node

from changeloop.bash import text_between, text_of
from changeloop.guard.effects import SOME_NAME, UNKNOWN, PastLimit, derived_from, is_unknown
from changeloop.guard.scope import LONGEST_VALUE, Scope
from changeloop.guard.tidying import APOSTROPHE, INLINE

BREAK = "\ufdd5"  # between the items of an array, and between the fields of an unquoted value
_OPEN, _COMMA, _CLOSE = "\ufdd6", "\ufdd7", "\ufdd8"  # unquoted, and so part of a brace expansion
_BRACES = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_PLAIN = str.maketrans(_OPEN + _COMMA + _CLOSE + APOSTROPHE, "{,}'")
_MOST_ALTERNATIVES = 256
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution")


class Shell(Protocol):
    """What an expansion needs of the shell that it happens in."""

    scope: Scope
    is_naming_program: bool

    def substitute(self, node: Node) -> str: ...
    def as_file(self, node: Node) -> str: ...
    def run_inner(self, node: Node) -> str: ...


def fields(shell: Shell, node: Node) -> list[str]:
    marked = _marked(shell, node, split=True)
    words = [_home(shell, node, word) for option in _alternatives(marked) for word in option.split(BREAK)]
    shell.scope.trace.spend(len(words))
    return [word.translate(_PLAIN) for word in words if word or node.type in ("string", "raw_string")]


def value(shell: Shell, node: Node) -> str:
    """As in an assignment, which does not split."""
    return _home(shell, node, _marked(shell, node, split=False)).translate(_PLAIN).replace(BREAK, " ")


def unescaped(text: str) -> str:
    """With the escapes of `$'...'` and printf read."""

    def letter(escape: re.Match[str]) -> str:
        code = escape[1]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code, 8) if code[0].isdigit() else int(code[1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|[0-7]{1,3}|.)", letter, text) if "\\" in text else text


def _marked(shell: Shell, node: Node, *, split: bool) -> str:
    kind = node.type
    if kind in _EXPANSIONS:
        text = shell.substitute(node) if kind == "command_substitution" else _parameter(shell, node)
        return BREAK.join(text.split()) if split else text
    if kind in ("concatenation", "command_name", "translated_string"):
        parts = node.named_children if kind == "translated_string" else node.children
        return _joined([_marked(shell, part, split=split) for part in parts])
    if kind == "string":
        return _string(shell, node)
    if kind == "process_substitution":
        return shell.as_file(node)
    if kind in ("arithmetic_expansion", "brace_expression"):
        shell.run_inner(node)
        return SOME_NAME
    if kind in ("raw_string", "ansi_c_string"):
        return text_of(node)[1:-1] if kind == "raw_string" else unescaped(text_of(node)[2:-1])
    return text_of(node).translate(_BRACES)


def _string(shell: Shell, node: Node) -> str:
    parts, at = [], node.start_byte + 1
    for child in node.named_children:
        if child.type != "string_content":
            # The grammar counts blanks before a `$` as part of the expansion.
            start = child.end_byte - len((child.text or b"").lstrip())
            parts += [_unquoted(text_between(node, at, start)), _marked(shell, child, split=False)]
            at = child.end_byte
    return _joined([*parts, _unquoted(text_between(node, at, node.end_byte - 1))])


def _unquoted(text: str) -> str:
    return re.sub(r'\\([$`"\\])', r"\1", text) if "\\" in text else text


def _joined(parts: list[str]) -> str:
    return "".join(parts) if sum(map(len, parts)) <= LONGEST_VALUE else derived_from(*parts)


def _parameter(shell: Shell, node: Node) -> str:
    written = text_of(node).strip()
    if node.type == "simple_expansion":
        return shell.scope.value(written[1:])
    parts = node.children[1:-1]
    if len(parts) > 1 and parts[0].type in ("#", "!"):
        return SOME_NAME if parts[0].type == "#" else UNKNOWN
    name, _, index = text_of(parts[0] if parts else None).rstrip("]").partition("[")
    current = shell.scope.value(name)
    if index.isdecimal() and len(index) < 6:
        current = [*current.split(BREAK)[int(index) :], derived_from(current)][0]
    if len(parts) < 2:
        return current
    operand = "".join(_marked(shell, part, split=False) for part in parts[2:]).translate(_PLAIN)
    return _operated(current, parts[1].type, operand, is_program=shell.is_naming_program)


def _operated(current: str, operator: str, operand: str, *, is_program: bool) -> str:
    if operator.lstrip(":") in ("-", "="):
        # `${PYTHON:-python3}` runs some Python, while `${OUT:-build}` may be any folder.
        return operand if not current or (is_program and current == UNKNOWN) else current
    if operator.lstrip(":") == "+":
        return operand
    if is_unknown(current) or len(current) > 1000:
        return current
    if operator in ("%", "%%", "#", "##"):
        return _trimmed(current, operator, operand)
    if operator in ("/", "//"):
        old, _, new = operand.partition("/")
        return current.replace(old, new[:1000], 1 if operator == "/" else -1)
    return UNKNOWN if operator == ":" and "/" in current else current


def _trimmed(text: str, operator: str, pattern: str) -> str:
    cuts = range(len(text) + 1)
    for cut in cuts if operator in ("#", "%%") else reversed(cuts):
        if fnmatchcase(text[:cut] if operator[0] == "#" else text[cut:], pattern):
            return text[cut:] if operator[0] == "#" else text[:cut]
    return text


def _home(shell: Shell, node: Node, word: str) -> str:
    """Expand a `~` that starts the word, or follows a `name=` that does."""
    if "~" not in word:
        return word
    written = text_of(node)
    name, equals, _ = written.partition("=~")
    lead = INLINE if written.startswith(f"{INLINE}~") else ""
    if equals and name.isidentifier():
        lead = f"{name}="
    if not word.startswith(f"{lead}~") or not written.startswith((f"{lead}~", "{")):
        return word
    user, slash, rest = word[len(lead) + 1 :].partition("/")
    own = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
    home = shell.scope.value(own) if own else os.path.join("/home", user)
    return lead + home + slash + rest


def _alternatives(word: str) -> list[str]:
    if word.count(_CLOSE) > _MOST_ALTERNATIVES:
        raise PastLimit(f"a word of it has more than {_MOST_ALTERNATIVES} braces")
    done: list[str] = []
    waiting = [word]
    while waiting:
        word = waiting.pop()
        end = word.find(_CLOSE)
        start = word.rfind(_OPEN, 0, max(end, 0))
        if start < 0:
            done.append(word)
            continue
        inner = word[start + 1 : end]
        options = inner.split(_COMMA)
        if len(options) == 1:
            options = [SOME_NAME if ".." in inner else "{" + inner + "}"]
        waiting += (word[:start] + option + word[end + 1 :] for option in reversed(options))
        if len(done) + len(waiting) > _MOST_ALTERNATIVES:
            raise PastLimit(f"its braces unfold to more than {_MOST_ALTERNATIVES} words")
    return list(dict.fromkeys(done))
