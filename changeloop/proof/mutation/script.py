"""The ways to break JavaScript and TypeScript, and what of them can change no result."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from changeloop.bash import text_of
from changeloop.proof.mutation.mutant import Edit, Kind
from changeloop.proof.syntax import javascript

_SWAPS: dict[str, tuple[Kind, str]] = {
    "<": ("boundary", "<="),
    "<=": ("boundary", "<"),
    ">": ("boundary", ">="),
    ">=": ("boundary", ">"),
    "===": ("condition", "!=="),
    "!==": ("condition", "==="),
    "==": ("condition", "!="),
    "!=": ("condition", "=="),
    "&&": ("condition", "||"),
    "||": ("condition", "&&"),
    "+": ("constant", "-"),
    "-": ("constant", "+"),
}
_NO_BEHAVIOUR = (
    *("comment", ";", ",", "import_statement", "type_annotation", "type_arguments", "type_parameters"),
    *("interface_declaration", "type_alias_declaration", "function_signature", "ambient_declaration"),
    "accessibility_modifier",
)
_DROPPABLE = ("call_expression", "await_expression", "augmented_assignment_expression", "assignment_expression")
_ONLY_TELLS = r"(console\.debug|(\w+\.)*(log|logger)\.\w+|debug)\("


def edits(path: str, source: bytes) -> Iterator[Edit]:
    root = javascript.parse(path, source)
    if not root.has_error:
        yield from (edit for node in _code_in(root, ("throw_statement",)) for edit in _edits_of(node))


def behaviour(path: str, source: bytes) -> str | None:
    """Equal for two files that differ only in what no test can notice. None if it does not parse."""
    root = javascript.parse(path, source)
    words = [text_of(node).replace("'", '"') for node in _code_in(root, ()) if node != root and not node.child_count]
    return None if root.has_error else repr(words)


def _code_in(root: Node, closed: tuple[str, ...]) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if _has_no_behaviour(node):
            continue
        yield node
        if node.type in ("as_expression", "satisfies_expression", "non_null_expression"):
            waiting.append(node.children[0])
        elif node.type not in closed:
            waiting += reversed(node.children)


def _has_no_behaviour(node: Node) -> bool:
    if node.type == "export_statement":
        return bool(re.match(r"export\s+(type|interface)\b", text_of(node)))
    return node.type in _NO_BEHAVIOUR or (
        node.type == "expression_statement" and bool(re.match(_ONLY_TELLS, text_of(node)))
    )


def _edits_of(node: Node) -> Iterator[Edit]:
    sign, test = node.child_by_field_name("operator"), node.child_by_field_name("condition")
    inner = [child for child in node.named_children if child.type != "comment"]
    if node.type == "binary_expression" and sign and sign.type in _SWAPS:
        yield _replacing(sign, *_SWAPS[sign.type])
    elif node.type in ("if_statement", "ternary_expression") and test:
        brackets = "({})" if node.type == "if_statement" else "{}"
        yield from (_replacing(test, "condition", brackets.format(word)) for word in ("false", "true"))
    elif node.type in ("true", "false"):
        yield _replacing(node, "constant", "false" if node.type == "true" else "true")
    elif node.type == "number" and re.fullmatch(r"\d{1,15}", text_of(node)):
        yield _replacing(node, "constant", str(int(text_of(node)) + 1))
    elif node.type == "return_statement" and inner and inner[0].type not in ("true", "false", "null", "undefined"):
        yield _replacing(inner[0], "return", "undefined")
    elif node.type in ("throw_statement", "break_statement", "continue_statement") or (
        node.type == "expression_statement" and inner[0].type in _DROPPABLE
    ):
        yield _replacing(node, "statement", "{}")


def _replacing(node: Node, kind: Kind, text: str) -> Edit:
    return Edit(kind, node.start_byte, node.end_byte, text.encode())
