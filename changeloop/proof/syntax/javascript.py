"""Parses JavaScript and TypeScript with tree-sitter."""

from collections.abc import Iterator

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

STRING_PARTS = ("string_fragment", "escape_sequence")


def parse(path: str, source: bytes) -> Node:
    grammar = tree_sitter_javascript.language
    if path.endswith(".tsx"):
        grammar = tree_sitter_typescript.language_tsx
    elif path.endswith("ts"):
        grammar = tree_sitter_typescript.language_typescript
    return Parser(Language(grammar())).parse(source).root_node


def walk(root: Node) -> Iterator[Node]:
    """Every node, in the order of the text. A loop, because generated code nests deeper than Python may recurse."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.children)


def is_comment(node: Node) -> bool:
    """With the braces that one needs among JSX's tags."""
    parts = node.named_children if node.type == "jsx_expression" else [node]
    return all(part.type == "comment" for part in parts)
