"""The simple commands of a shell script, as far as its text tells."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from changeloop import bash

_SEQUENCES = ("program", "subshell", "list")
_SETTINGS = ("declaration_command", "variable_assignment", "variable_assignments", "unset_command")
_READS_MORE = ("command_substitution", "process_substitution", "heredoc_redirect", "<")
_ASKS_FOR_A_TOOL = r"if command -v [\w-]+( *> */dev/null)?( 2>&1)?; then\s"
_MOVES_THE_SHELL = (["cd"], ["pushd"], ["."], ["source"])


class Command(NamedTuple):
    words: list[str]  # without quotes, and without the assignments in front
    folder: str  # relative to where the script starts


class Step(NamedTuple):
    """One statement of a script that runs from top to bottom."""

    command: Command | None  # None for a loop, a pipeline and the like; without words for an assignment
    start: int  # in bytes
    end: int


def as_script(command: str | list[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def commands_in(script: str, folder: str = "") -> list[Command]:
    """Every command, at any depth and in the order in which they end. The `done` of a loop counts as one."""
    found = sorted(_walk(bash.parse(script), folder, deep=True), key=lambda pair: pair[0].end_byte)
    return [_command(node, where) for node, where in found]


def steps_of(script: str) -> list[Step]:
    root = bash.parse(script)
    if root.has_error:
        return [Step(None, 0, len(script.encode()))]
    statements = _walk(root, "", deep=False)
    return [Step(_plain_command(node, folder), node.start_byte, node.end_byte) for node, folder in statements]


def without(script: str, steps: list[Step]) -> str:
    """The script with a no-op in place of each of these steps."""
    content = script.encode()
    for step in reversed(steps):
        content = content[: step.start] + b":" + content[step.end :]
    return content.decode()


def path_in(folder: str, word: str) -> str:
    """A word as a path from the root, which is the empty path."""
    path = posixpath.normpath(posixpath.join(folder, word))
    return "" if path == "." else path


def _walk(root: Node, folder: str, *, deep: bool) -> Iterator[tuple[Node, str]]:
    """The commands, or without `deep` the statements, each with the folder that `cd` has led to."""
    waiting: list[Node | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):  # a subshell has ended
            folder = node
            continue
        if not deep and (choices := _choices(node)):
            waiting += reversed(choices)
            continue
        is_sequence = node.type in _SEQUENCES and all(child.type not in ("||", "&") for child in node.children)
        if node.type in ("command", "test_command", "done") or not (deep or is_sequence or node.type == "comment"):
            yield node, folder
        match node.type == "command" and _command(node, folder).words:
            case ["cd" | "pushd", place] if "$" not in place:
                folder = path_in(folder, place)
        if node.type in ("subshell", "command_substitution"):
            waiting.append(folder)
        if deep or is_sequence:
            waiting += reversed(node.children if deep else node.named_children)


def _choices(node: Node) -> list[Node]:
    """The statements of both branches of `if command -v TOOL; then`, if neither changes the shell for the other."""
    if node.type != "if_statement" or not re.match(_ASKS_FOR_A_TOOL, bash.text_of(node)):
        return []
    if any(_command(inner, "").words[:1] in _MOVES_THE_SHELL for inner, _ in _walk(node, "", deep=True)):
        return []
    branches = (child.named_children if child.type == "else_clause" else [child] for child in node.named_children[1:])
    return [statement for branch in branches for statement in branch]


def _plain_command(node: Node, folder: str) -> Command | None:
    """A command whose words are all that it is given."""
    if _reads_more(node):
        return None
    if node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
        return _plain_command(body, folder)
    if node.type in _SETTINGS:
        return Command([], folder)
    return _command(node, folder) if node.type == "command" else None


def _reads_more(node: Node) -> bool:
    return node.type in _READS_MORE or any(map(_reads_more, node.children))


def _command(node: Node, folder: str) -> Command:
    parts = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
    if node.type != "command":
        return Command(bash.text_of(node).split(), folder)
    return Command([_unquoted(bash.text_of(part)) for part in parts if part], folder)


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word
