"""The bash parser."""

import os
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser


def parse(script: str) -> Node:
    return _parser().parse(script.encode(errors="replace")).root_node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def text_between(node: Node, start: int, end: int) -> str:
    """Part of a node's text, by positions in the script."""
    return (node.text or b"")[start - node.start_byte : end - node.start_byte].decode(errors="replace")


@cache
def _parser() -> Parser:
    """Loads the compiled grammar by itself: its package imports importlib.resources, a quarter of the hook's time."""
    folders = [os.path.join(folder, "tree_sitter_bash") for folder in reversed(sys.path)]
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders)
    if spec and spec.loader and (binding := spec.loader.create_module(spec)):
        spec.loader.exec_module(binding)
        return Parser(Language(binding.language()))
    return Parser(Language(import_module("tree_sitter_bash").language()))
