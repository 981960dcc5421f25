"""The names that a change adds to the code. A test that uses one cannot pass on the base, whether or not it loads."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from changeloop.bash import text_of
from changeloop.proof.comparisons import renames
from changeloop.proof.syntax import javascript, lexing
from changeloop.proof.syntax.endings import SCRIPTS
from changeloop.proof.syntax.python import parse_python

Texts = Mapping[str, str]  # by path

_WORD = r"[\w$]+"
_OF_A_FOLDER = r"/(__init__\.py|index\.[cm]?[jt]sx?)$"
_FIELD = r"(?<!\.)\.([\w$]+)"
_VARIABLE = r"(?<![.\w$])([\w$]+) *:?=(?![=>])"
_BUILT_IN = {name for each in (str, list, dict, set) for name in dir(each)}
_COMPILED_FUNCTION = r"(?ms)^([ \t]*)(?:pub )?(?:async )?(?:func|fn) (\w+)\((.*?)^\1\}"


def added(old_code: Texts, new_code: Texts) -> set[str]:
    """What it defines, and the files that it adds."""
    known = {word for text in old_code.values() for word in re.findall(_WORD, text)}
    return (renames.definitions(new_code).keys() - known) | modules(new_code.keys() - old_code.keys())


def modules(paths: Iterable[str]) -> set[str]:
    """The names by which files are imported."""
    return {posixpath.basename(re.sub(_OF_A_FOLDER, "", path)).partition(".")[0] for path in paths}


def taken(code: Texts, tests: Texts) -> set[str]:
    """The names that already mean something. A test that has one may mean the old thing."""
    return {*renames.definitions(code), *(word for path in tests for word in _words(path, tests[path]))}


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
    """Without its own variables, and the methods that any text or list has."""
    bare = "".join(piece if kind == "code" else " " for kind, piece in lexing.split(path, code))
    fields = set(re.findall(_FIELD, bare)) - _BUILT_IN
    return fields | set(re.findall(_WORD, re.sub(_FIELD, " ", bare))) - set(re.findall(_VARIABLE, bare))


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
            yield from product(modules([match[2]]), re.findall(_WORD, match[1]))
    elif path.endswith(".py") and (module := parse_python(text)):
        for step in (step for step in module.body if isinstance(step, ast.Import | ast.ImportFrom)):
            source = getattr(step, "module", "")
            yield from ((f"{source} {alias.name}", alias.asname or alias.name) for alias in step.names)
