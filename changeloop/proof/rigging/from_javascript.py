"""The syntax tree of JavaScript or TypeScript, in the common form."""

import re
from collections.abc import Callable, Iterable

from tree_sitter import Node as Source

from changeloop.bash import text_of
from changeloop.proof.rigging.folding import call, operator
from changeloop.proof.rigging.tree import NOTHING, UNKNOWN, Constant, Node, constant
from changeloop.proof.syntax import javascript

_OPERATORS = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "??": "or", "!": "not"}
_WORDS: dict[str, Constant] = {"true": True, "false": False, "null": None, "undefined": None}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "\n": ""}
_NAMES = ("identifier", "this", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_WRAPPERS = (
    *("expression_statement", "parenthesized_expression", "await_expression", "as_expression", "else_clause"),
    *("satisfies_expression", "non_null_expression", "template_substitution", "computed_property_name"),
    *("spread_element", "rest_pattern", "required_parameter", "optional_parameter", "assignment_pattern"),
)
_FUNCTIONS = (
    *("function_declaration", "function_expression", "arrow_function", "method_definition"),
    *("generator_function_declaration", "generator_function"),
)


def read(path: str, text: str, matters: Callable[[str], bool]) -> Node:
    """Without the functions whose text does not matter."""
    source = bytearray(text.encode(errors="replace"))
    waiting = [javascript.parse(path, bytes(source))]
    while waiting:
        node = waiting.pop()
        body = node.child_by_field_name("body") if node.type in _FUNCTIONS else None
        if body and body.type == "statement_block" and not matters(text_of(node)):
            inside = slice(body.start_byte + 1, body.end_byte - 1)
            source[inside] = re.sub(rb"[^\n]", b" ", source[inside])
        else:
            waiting += node.named_children
    return _node(javascript.parse(path, bytes(source)))


def _children(source: Source | None) -> list[Source]:
    return [child for child in source.named_children if child.type != "comment"] if source else []


def _all(sources: Iterable[Source]) -> tuple[Node, ...]:
    return tuple(map(_node, sources))


def _fields(source: Source, *names: str) -> tuple[Node, ...]:
    return tuple(_node(source.child_by_field_name(name)) for name in names)


def _node(source: Source | None) -> Node:
    if source is None:
        return NOTHING
    if source.type in _WRAPPERS and (inner := _children(source)):
        return _node(inner[0])
    if source.type in _WORDS:
        node = constant(_WORDS[source.type])
    elif source.type in _NAMES:
        node = Node("name", name="self" if source.type == "this" else text_of(source))
    elif source.type in _READERS:
        node = _READERS[source.type](source)
    else:
        node = Node("block", _all(_children(source)))
    return node.at(source.start_point[0] + 1)


def _number(source: Source) -> Node:
    text = text_of(source).replace("_", "").removesuffix("n")
    try:
        return constant(float(text) if re.fullmatch(r"\d*(\.\d*|(\.\d*)?[eE].*)", text) else int(text, 0))
    except ValueError:
        return UNKNOWN


def _string(source: Source) -> Node:
    pieces = [
        constant(_unescaped(each)) if each.type in javascript.STRING_PARTS else _node(each)
        for each in _children(source)
    ]
    if all(isinstance(piece.value, str) for piece in pieces):
        return operator("+", *pieces)
    return Node("call", (NOTHING, *pieces), "format")


def _unescaped(piece: Source) -> str:
    text = text_of(piece)
    if piece.type != "escape_sequence":
        return text
    if code := re.fullmatch(r"\\[ux]\{?([0-9a-fA-F]{2,5})\}?", text):
        return chr(int(code[1], 16))
    return _ESCAPES.get(text[1:], text[1:])


def _array(source: Source) -> Node:
    items = _children(source)
    if all(item.type != "spread_element" for item in items):
        return Node("list", _all(items))
    pieces = (_node(item) if item.type == "spread_element" else Node("list", (_node(item),)) for item in items)
    return Node("call", (NOTHING, *pieces), "concat")


def _object(source: Source) -> Node:
    pairs = []
    for entry in _children(source):
        key, value = entry.child_by_field_name("key"), _node(entry.child_by_field_name("value") or entry)
        name = _node(key) if key and key.type != "property_identifier" else constant(text_of(key) or value.name)
        pairs.append(Node("list", (name, value), line=value.line))
    return Node("dict", tuple(pairs))


def _call(source: Source) -> Node:
    callee = _node(source.child_by_field_name("function") or source.child_by_field_name("constructor"))
    given = source.child_by_field_name("arguments")
    arguments = (_table(given),) if given and given.type == "template_string" else _all(_children(given))
    if callee.kind in ("name", "attribute"):
        return call(callee.name, *(callee.parts or [NOTHING]), *arguments)
    return Node("call", (callee, *arguments))


def _table(template: Source) -> Node:
    """The rows of a template for `test.each`, whose first line names the columns."""
    cells = _all(each for each in _children(template) if each.type == "template_substitution")
    names = [constant(name) for name in re.findall(r"\w+", text_of(template).partition("${")[0])]
    if not names or len(cells) % len(names):
        return _string(template)
    rows = (zip(names, cells[start:], strict=False) for start in range(0, len(cells), len(names)))
    return Node("list", tuple(Node("dict", tuple(Node("list", pair) for pair in row)) for row in rows))


def _member(source: Source) -> Node:
    [owner], name = _fields(source, "object"), text_of(source.child_by_field_name("property"))
    return Node("call", (NOTHING, owner), "len") if name == "length" else Node("attribute", (owner,), name)


def _operation(source: Source) -> Node:
    sign = text_of(source.child_by_field_name("operator"))
    return operator(_OPERATORS.get(sign, sign), *_all(_children(source)))


def _function(source: Source) -> Node:
    single, body = source.child_by_field_name("parameter"), source.child_by_field_name("body")
    parameters = _all([single] if single else _children(source.child_by_field_name("parameters")))
    steps = _node(body)
    if body and body.type != "statement_block":
        steps = Node("return", (steps,), line=steps.line)
    return Node("function", (Node("list", parameters), steps, NOTHING), text_of(source.child_by_field_name("name")))


def _switch(source: Source) -> Node:
    [subject] = _fields(source, "value")
    branches, tests = [], []
    for case in _children(source.child_by_field_name("body")):
        [value] = _fields(case, "value")
        tests.append(value if subject == constant(True) else operator("==", subject, value))
        if steps := case.children_by_field_name("body"):  # an empty case falls through
            test = UNKNOWN if case.type == "switch_default" else operator("or", *tests)
            branches.append(Node("if", (test, Node("block", _all(steps)), NOTHING), line=case.start_point[0] + 1))
            tests = []
    return Node("block", tuple(branches))


def _declaration(source: Source) -> Node:
    name = source.child_by_field_name("name") or source.child_by_field_name("property")
    target = _node(name) if name and "pattern" in name.type else Node("name", name=text_of(name))
    value = source.child_by_field_name("value")
    return Node("assign", (target, _node(value) if value else UNKNOWN))


def _assignment(source: Source) -> Node:
    """Only a declaration makes a local, so any other assignment may reach a variable outside."""
    target, value = _fields(source, "left", "right")
    return Node("assign", (target, value), "outer")


_READERS: dict[str, Callable[[Source], Node]] = {
    "number": _number,
    "regex": lambda source: Node(
        "call", (NOTHING, constant(text_of(source.child_by_field_name("pattern")))), "compile"
    ),
    "member_expression": _member,
    "subscript_expression": lambda source: Node("index", _fields(source, "object", "index")),
    "switch_statement": _switch,
    "assignment_expression": _assignment,
    "return_statement": lambda source: Node("return", _all(_children(source)) or (constant(None),)),
    "throw_statement": lambda _: Node("raise"),
    "catch_clause": lambda source: Node("if", (UNKNOWN, *_fields(source, "body"), NOTHING)),
    "for_in_statement": lambda source: Node("loop", _fields(source, "left", "right", "body")),
    **dict.fromkeys(_FUNCTIONS, _function),
    **dict.fromkeys(("string", "template_string"), _string),
    **dict.fromkeys(("array", "array_pattern"), _array),
    **dict.fromkeys(("object", "object_pattern"), _object),
    **dict.fromkeys(("call_expression", "new_expression"), _call),
    **dict.fromkeys(("binary_expression", "unary_expression"), _operation),
    **dict.fromkeys(("variable_declarator", "field_definition", "public_field_definition"), _declaration),
    **dict.fromkeys(
        ("update_expression", "augmented_assignment_expression"), lambda source: Node("update", _all(_children(source)))
    ),
    **dict.fromkeys(
        ("if_statement", "ternary_expression"),
        lambda source: Node("if", _fields(source, "condition", "consequence", "alternative")),
    ),
    **dict.fromkeys(
        ("for_statement", "while_statement", "do_statement"),
        lambda source: Node(
            "loop", (NOTHING, Node("unknown", _all(_children(source)[:-1])), _node(_children(source)[-1]))
        ),
    ),
    **dict.fromkeys(
        ("class_declaration", "class"),
        lambda source: Node("class", _fields(source, "body"), text_of(source.child_by_field_name("name"))),
    ),
}
