"""Which old tests an edit to a test file could make pass: none, the file's own, or any."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from changeloop.bash import text_of
from changeloop.proof.comparisons import bodies, side_effects
from changeloop.proof.comparisons.spelled import Reach
from changeloop.proof.syntax import javascript
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.syntax.python import parse_python

# pytest and unittest act on these names without a test's mentioning them.
_SPECIAL_NAME = r"(?i)pytest|set_?up|tear_?down|load_tests|__|\*"
_PLAIN_MARK = r"(pytest\.)?mark\.|(unittest\.)?(skip|expectedFailure|(mock\.)?patch)|(class|static)method$"
_DEFINES_A_TEST = r"(?m)^(async )?def test"
_SCRIPT_TEST = r"(test|it)(\.(each|for|skip|todo|concurrent))?(\(.*\))?"
_SCRIPT_HOOK = r"(before|after)(Each|All)?"
_SCRIPT_PATCHES = r"\b(jest|vi|sinon|mock|nock)\s*\.(?!fn\b)|\bonly\b"
_SCRIPT_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_SCRIPT_ACTS = r"(call|new|assignment|augmented_assignment|update|await|unary)_expression"
_BLOCK = r"(?:(?![^\n]*\b(?:fn|func|use) \w)[ \t][^\n]*\n|\n)*+\}"
_APPENDED = {
    "go": rf"(?:\s*+(?://[^\n]*\n)*+func Test\w+\(\w+ \*testing\.T\) \{{\n{_BLOCK})*+\s*",
    "rs": rf"(?:\s*+(?://[^\n]*\n)*+#\[test\]\nfn \w+\(\)[^\n{{]*\{{\n{_BLOCK})*+\s*",
}


class _Step(NamedTuple):
    """A statement, a member of a class or suite, or one imported name."""

    owner: str  # the class or suite that it stands in
    text: str
    kind: str  # `test`, `suite`, `import`, `helper` (it does nothing until it is used) or `other`
    name: str = ""  # what it defines
    source: str = ""  # of an import


def reach_of(path: str, old: str, new: str, command: str, code: Mapping[str, str]) -> Reach:
    """`code` has the text of the source files that the change edits."""
    old, new = (text.replace("\r\n", "\n") for text in (old, new))
    if not bodies.can_read(path):
        added, form = new.removeprefix(old.rstrip()), _APPENDED.get(path.rpartition(".")[2])
        return "none" if form and added != new and re.fullmatch(form, added) else "any"
    before, after = (
        _script_steps(path, text) if path.endswith(SCRIPTS) else _python_steps(text) for text in (old, new)
    )
    if before is None or after is None:
        return "any"
    known = set(before)
    changed = [step for step in after if step not in known]
    acts = _may_act(path, changed, before, command)
    if not acts and _only_appends(before, after) and _are_inert(changed, before, old, code):
        return "none"
    if not side_effects.may_affect_other_tests(path, new, command):
        return "own"
    edited = set(before).symmetric_difference(after)
    return "any" if acts or _may_act(path, _users_of(edited, after), before, command) else "own"


def _users_of(edited: set[_Step], steps: list[_Step]) -> list[_Step]:
    """The steps that an edit may give other values: an old one may patch things with them."""
    names = {step.name for step in edited if step.kind != "test" and not re.search(_DEFINES_A_TEST, step.text)}
    if "" in names or "*" in names:
        return steps
    words = {step: set(re.findall(r"\w+", step.text)) for step in steps if step.kind != "import"}
    users: set[_Step] = set()
    while more := {step for step in words.keys() - users if names & words[step]}:
        users |= more
        names.update(step.name for step in more if step.name)
    return [step for step in steps if step in users]


def _only_appends(before: list[_Step], after: list[_Step]) -> bool:
    known = set(before)
    rest = [step for step in after if step.kind != "import" or step in known]
    return rest[: len(before)] == before and known.isdisjoint(rest[len(before) :])


def _are_inert(added: list[_Step], before: list[_Step], old: str, code: Mapping[str, str]) -> bool:
    """No old test can come across them, as none can across a new file."""
    words, sources = set(re.findall(r"[\w$]+", old)), {step.source for step in before}
    new_suites = {step.text for step in added if step.kind == "suite"}
    changed_modules = {name for path in code for name in re.sub(r"\.\w+$", "", path).split("/")[-2:]}

    def is_inert(step: _Step) -> bool:
        if step.owner in new_suites:
            return step.kind != "other"
        if step.name in words or re.match(_SPECIAL_NAME, step.name):
            return False
        if step.kind != "import":
            return step.kind in ("test", "suite") or (step.kind == "helper" and not step.owner)
        if any("fixture" in text for text in code.values()):  # an imported one applies to the whole file
            return False
        return step.source in sources or changed_modules.isdisjoint(re.findall(r"[\w-]+", step.text))

    return all(map(is_inert, added))


def _may_act(path: str, changed: list[_Step], before: list[_Step], command: str) -> bool:
    steps = [step for step in changed if step.kind != "suite"]
    if path.endswith(SCRIPTS):
        text = "\n".join(f"  {step.text}" if step.owner else step.text for step in steps)  # a suite's hook is its own
        return bool(re.search(_SCRIPT_PATCHES, text)) or side_effects.may_affect_other_tests(path, text, "")
    text = "\n".join(step.text for step in steps)
    shared = "".join(f"import {step.name}\n" for step in before if step.name.isidentifier() and not step.owner)
    return bool(re.search(r"\bglobal\b", text)) or side_effects.may_affect_other_tests(path, shared + text, command)


def _python_steps(text: str) -> list[_Step] | None:
    module = parse_python(text)
    return [step for node in module.body for step in _python_step(node, "")] if module else None


def _python_step(node: ast.stmt, owner: str) -> Iterator[_Step]:
    text = ast.unparse(node)
    match node:
        case ast.Import(names):
            for alias in names:
                name = alias.asname or alias.name.partition(".")[0]
                yield _Step(owner, f"import {ast.unparse(alias)}", "import", name, alias.name)
        case ast.ImportFrom(module, names, level) if module != "__future__":
            source = "." * level + (module or "")
            for alias in names:
                yield _Step(
                    owner, f"from {source} import {ast.unparse(alias)}", "import", alias.asname or alias.name, source
                )
        case ast.ClassDef(name, bases, keywords, body, marks):
            head = repr([owner, name, *map(ast.unparse, (*bases, *keywords, *marks))])
            is_plain = ("Test" in name or not bases) and not keywords and _are_plain_marks(marks)
            yield _Step(owner, head, "suite" if is_plain else "other", name)
            yield from (step for member in body for step in _python_step(member, head))
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            kind = "test" if name.startswith("test") else "helper"
            is_plain = _are_plain_marks(node.decorator_list) and not _calls(node.args)
            yield _Step(owner, text, kind if is_plain else "other", name)
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            yield _Step(owner, text, "other" if _calls(node) else "helper", name)
        case ast.Expr(ast.Constant()) | ast.Pass() if ">>>" not in text:
            pass
        case _:
            yield _Step(owner, text, "other")


def _are_plain_marks(marks: list[ast.expr]) -> bool:
    """As against a fixture, or a decorator that does something as the file loads."""
    parts = (part for mark in marks for part in ast.iter_child_nodes(mark))
    return all(re.match(_PLAIN_MARK, ast.unparse(mark)) for mark in marks) and not any(map(_calls, parts))


def _calls(node: ast.AST) -> bool:
    calls = (inner for inner in ast.walk(node) if isinstance(inner, ast.Call | ast.NamedExpr))
    return any(not ast.unparse(call).startswith("pytest.param(") for call in calls)


def _script_steps(path: str, text: str) -> list[_Step] | None:
    root = javascript.parse(path, text.encode(errors="replace"))
    try:
        return None if root.has_error else [step for node in root.named_children for step in _script_step(node, "")]
    except RecursionError:
        return None


def _script_step(node: Node, owner: str) -> Iterator[_Step]:
    call = node.named_children[0] if node.type == "expression_statement" else node
    callee = text_of(call.child_by_field_name("function")) if call.type == "call_expression" else ""
    arguments = call.children[-1].named_children if callee else []
    body = arguments[-1].child_by_field_name("body") if arguments else None
    if node.type == "import_statement":
        yield from _script_imports(node)
    elif (
        callee in ("describe", "suite", "context") and body and body.type == "statement_block" and _is_still(arguments)
    ):
        head = owner + text_of(node).partition(text_of(body))[0]
        yield _Step(owner, head, "suite")
        yield from (step for inner in body.named_children for step in _script_step(inner, head))
    elif re.fullmatch(_SCRIPT_TEST, callee, re.DOTALL) and _is_still([*arguments, *call.children[0].children[1:]]):
        yield _Step(owner, text_of(node), "test")
    elif owner and (re.fullmatch(_SCRIPT_HOOK, callee) or not callee) and _is_still(arguments or [node]):
        yield _Step(owner, text_of(node), "helper")
    elif node.type != "comment" or re.search(r"@(jest|vitest)", text_of(node)):
        yield _Step(owner, text_of(node), "other")


def _script_imports(node: Node) -> Iterator[_Step]:
    source = text_of(node.child_by_field_name("source"))
    clauses = [
        part for clause in node.named_children if clause.type == "import_clause" for part in clause.named_children
    ]
    parts = [name for part in clauses for name in (part.named_children if part.type == "named_imports" else [part])]
    for part in parts:
        yield _Step("", f"{part.type} {text_of(part)} {source}", "import", text_of(part).split()[-1], source)
    if not parts:
        yield _Step("", text_of(node), "other")


def _is_still(nodes: list[Node]) -> bool:
    """Nothing in them runs while the file loads."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if re.fullmatch(_SCRIPT_ACTS, node.type):
            return False
        if node.type not in _SCRIPT_FUNCTIONS:
            waiting += node.children
    return True
