"""A rough split of program text into words, strings and signs: enough to tell code from what it quotes."""

import re
from collections.abc import Iterator

SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

_LINE_STRING = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_PYTHON = rf"""(?P<comment>#[^\n]*)|(?P<string>\"\"\".*?\"\"\"|'''.*?'''|{_LINE_STRING})|(?P<word>\w+)|\S"""
_BRACES = rf"(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<string>`(?:\\.|[^`\\])*`|{_LINE_STRING})|(?P<word>[\w$]+)|\S"


def split(path: str, text: str) -> Iterator[re.Match[str]]:
    """Each match's `lastgroup` is `string`, `word` or None. Comments are left out."""
    found = re.finditer(_PYTHON if path.endswith((".py", ".rb")) else _BRACES, text, re.DOTALL)
    return (token for token in found if token.lastgroup != "comment")


def words(path: str, text: str) -> set[str]:
    return {token[0] for token in split(path, text) if token.lastgroup == "word"}
