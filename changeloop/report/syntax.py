"""Syntax colouring as data, not markup, so that the template escapes code like any other text."""

from functools import cache
from pathlib import PurePosixPath

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

Tokens = list[tuple[str, str]]  # a style's class, or none, and the text

_CLASSES = {
    "c": [token.Comment],
    "k": [token.Keyword, token.Operator.Word],
    "s": [token.String],
    "n": [token.Number, token.Name.Builtin],
    "f": [token.Name.Function, token.Name.Class, token.Name.Decorator, token.Name.Tag],
    "h": [token.Generic.Heading, token.Generic.Subheading, token.Generic.Strong],
}


def coloured(path: str, lines: list[str]) -> list[Tokens]:
    result: list[Tokens] = [[]]
    for kind, text in _lexer(PurePosixPath(path).name).get_tokens("\n".join(lines) + "\n"):
        style = next((name for name in _CLASSES for family in _CLASSES[name] if kind[: len(family)] == family), "")
        first, *others = text.split("\n")
        result[-1].append((style, first))
        result += ([(style, part)] for part in others)
    # A reviewer must see the exact code, so the colours are dropped if the lexer changed any text.
    if ["".join(text for _, text in tokens) for tokens in result[:-1]] != lines:
        return [[("", line)] for line in lines]
    return [[(style, text) for style, text in tokens if text] for tokens in result[:-1]]


@cache
def _lexer(name: str) -> Lexer:
    lexer: Lexer = (find_lexer_class_for_filename(name) or TextLexer)(stripnl=False)
    return lexer
