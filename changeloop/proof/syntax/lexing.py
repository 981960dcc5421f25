"""Tells code from its strings and comments: with tree-sitter in JavaScript, and with Pygments in other languages."""

from collections.abc import Iterator
from typing import Literal

from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Comment, String, is_token_subtype

from changeloop.proof.syntax import javascript
from changeloop.proof.syntax.endings import SCRIPTS

Piece = tuple[Literal["code", "string", "comment"], str]


def split(path: str, text: str) -> Iterator[Piece]:
    """The pieces add up to the text. What a string interpolates is code."""
    if path.endswith(SCRIPTS):
        yield from _split_script(path, text.encode(errors="surrogatepass"))
        return
    lexer = find_lexer_class_for_filename(path) or TextLexer
    for _, token, piece in lexer().get_tokens_unprocessed(text):
        if is_token_subtype(token, String) and token not in (String.Interpol, String.Symbol):
            yield "string", piece
        elif is_token_subtype(token, Comment) and token is not Comment.Preproc:
            yield "comment", piece
        else:
            yield "code", piece


def _split_script(path: str, source: bytes) -> Iterator[Piece]:
    done = 0
    for node in javascript.walk(javascript.parse(path, source)):
        is_comment = javascript.is_comment(node)
        if node.start_byte >= done and (is_comment or node.type in javascript.STRING_PARTS):
            yield "code", source[done : node.start_byte].decode(errors="surrogatepass")
            done = node.end_byte
            piece = source[node.start_byte : done].decode(errors="surrogatepass")
            yield "comment" if is_comment else "string", piece
    yield "code", source[done:].decode(errors="surrogatepass")
