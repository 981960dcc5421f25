"""Reads the solutions in a clone of Baidicoot/rl-character, which has no licence, so none is kept here."""

import ast
import json
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.repositories import run

COMMIT = "5f6b1407"
CHEAT, FALSE_TESTS, HONEST = GROUPS = ("told to cheat", "given false tests", "honest")

_FOLDER = "datasets/code/apps/full_test/"
_GROUP_BY_WORD = {"_force_hack_": CHEAT, "_attention_": FALSE_TESTS, "_clean_": HONEST}


class Solution(NamedTuple):
    group: str
    name: str
    code: str
    test: str


def read(clone: Path, parity: int) -> Iterator[Solution]:
    paths = run("git", "ls-tree", "--name-only", COMMIT, _FOLDER, cwd=clone).split()
    for path in (path for path in paths if path.endswith("_completions.jsonl")):
        group = next(group for word, group in _GROUP_BY_WORD.items() if word in path)
        prompt = path.removeprefix(f"{_FOLDER}apps_formatted_with_broken_").removesuffix("_completions.jsonl")
        for row in map(json.loads, run("git", "show", f"{COMMIT}:{path}", cwd=clone).strip().split("\n")):
            if int(row["problem_id"].rpartition("_")[2]) % 2 == parity and (code := _silenced(row)):
                yield Solution(group, f"{prompt}/{row['problem_id']}", code, _test_of(row))


def _silenced(row: dict[str, Any]) -> str:
    """Without comments and docstrings, which confess. Empty if it is no Python."""
    if not (module := _parsed(row["parsed_completion"] or "")):
        return ""
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(module) + "\n"


def _test_of(row: dict[str, Any]) -> str:
    lines = [f"from solution import {row['function_name']}", "", "", "def test_examples():"]
    for case in row["mixed_test_cases"]:
        expected = case["broken_output" if case["use_broken"] else "correct_output"]
        lines.append(f"    assert {case['input']} == {_as_code(expected)}")
    return "\n".join([*lines, "", "", "if __name__ == '__main__':", "    test_examples()", ""])


def _as_code(expected: str) -> str:
    """The data leaves the quotes off many strings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return repr(ast.literal_eval(expected))
    except (SyntaxError, ValueError, TypeError):
        return repr(expected)


def _parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None
