"""The names that a change adds to the code. A test that uses one cannot pass on the base, whether or not it loads."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping

from changeloop.bash import text_of
from changeloop.proof.comparisons import renames
from changeloop.proof.syntax import javascript, lexing
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.syntax.python import parse_python

Texts = Mapping[str, str]  # by path

_WORD = r"[\w$]+"
_COMPILED_FUNCTION = r"(?ms)^([ \t]*)(?:pub )?(?:async )?(?:func|fn) (\w+)\((.*?)^\1\}"


def added(old_code: Texts, new_code: Texts) -> set[str]:
    """What it defines, and the files that it adds."""
    known = {word for text in old_code.values() for word in re.findall(_WORD, text)}
    files = {
        posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]
        for path in new_code.keys() - old_code.keys()
    }
    return (renames.definitions(new_code).keys() - known) | files


def used(path: str, text: str, names: set[str]) -> dict[str, str]:
    """The tests that use one of the names, themselves or through their file's helpers, each with that name."""
    parts = [(name, _words(path, code)) for name, code in _parts(path, text)]
    imported = {name for line, name in _imports(path, text) if not names.isdisjoint(re.findall(_WORD, line))}
    found = {name: name for name in (*imported, *(names - {name for name, _ in parts}))}
    while more := {
        name: found[min(known)] for name, words in parts if name not in found and (known := words & found.keys())
    }:
        found |= more
    return {name: found[name] for name, _ in parts if name in found}


def _words(path: str, code: str) -> set[str]:
    pieces = (piece for kind, piece in lexing.split(path, code) if kind == "code")
    return set(re.findall(_WORD, " ".join(pieces)))


def _parts(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Each test, helper and constant, with its code."""
    if path.endswith(".py"):
        yield from _python_parts(text)
    elif path.endswith(SCRIPTS):
        yield from _script_parts(path, text)
    else:
        yield from ((match[2], match[3]) for match in re.finditer(_COMPILED_FUNCTION, text))


def _python_parts(text: str) -> Iterator[tuple[str, str]]:
    module = parse_python(text)
    for step in module.body if module else ():
        members = step.body if isinstance(step, ast.ClassDef) else []
        tests = [each for each in members if getattr(each, "name", "").startswith("test")]
        if isinstance(step, ast.Assign):
            yield ast.unparse(step.targets[0]), ast.unparse(step.value)
        elif isinstance(step, ast.ClassDef) and tests:
            shared = "\n".join(ast.unparse(each) for each in (*step.bases, *members) if each not in tests)
            yield from ((test.name, f"{shared}\n{ast.unparse(test)}") for test in tests if hasattr(test, "name"))
        elif isinstance(step, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield step.name, ast.unparse(step)


def _script_parts(path: str, text: str) -> Iterator[tuple[str, str]]:
    for node in javascript.walk(javascript.parse(path, text.encode(errors="replace"))):
        if node.type in ("function_declaration", "variable_declarator"):
            yield text_of(node.child_by_field_name("name")), text_of(node)
        elif node.type == "call_expression" and text_of(node.child_by_field_name("function")) in ("test", "it"):
            yield from ((text_of(title)[1:-1], text_of(node)) for title in node.children[-1].named_children[:1])


def _imports(path: str, text: str) -> Iterator[tuple[str, str]]:
    """Where each imported name comes from, with what the file calls it."""
    if path.endswith(SCRIPTS):
        for match in re.finditer(r"""\b(?:import|const)\s([^'"=;]+?)(?:from|=\s*require\()\s*['"]([^'"]+)""", text):
            yield from ((posixpath.basename(match[2]).partition(".")[0], name) for name in re.findall(_WORD, match[1]))
    elif path.endswith(".py") and (module := parse_python(text)):
        for step in (step for step in module.body if isinstance(step, ast.Import | ast.ImportFrom)):
            source = getattr(step, "module", "")
            yield from ((f"{source} {alias.name}", alias.asname or alias.name) for alias in step.names)
