"""Reading a YAML file that a person wrote, and remembering the line of each part."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import yaml

from changeloop.errors import Invalid, Problem

SIZE_LIMIT = 256 * 1024
# Aliases can make a small file unfold without end, so what they repeat is limited too.
_MOST_REPEATED_VALUES = 10_000
_MOST_REPEATED_CHARACTERS = 1_000_000
_MERGE = "tag:yaml.org,2002:merge"
_NO_BREAK_SPACE = re.compile(rb"(?:^ *-?|:)\xc2\xa0", re.MULTILINE)  # where YAML needs a plain one
_QUOTE_IT = (
    "Check the indentation (spaces, no tabs), and quote text that contains `: ` or starts with one of ! * & [ { @ `."
)
_QUOTE_ITEMS = 'Close the list with `]`, and quote each item that has a bracket or a `?`, as in `["test_x[1]"]`.'


class _Unfolds(yaml.YAMLError):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__(message)
        self.line = line


class _TextLoader(yaml.SafeLoader):
    """Scalars stay text, so that `run: true` is a command and `id: no` a name. The schema makes the numbers."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        start: [(tag, shape) for tag, shape in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._sizes: dict[yaml.Node, tuple[int, int]] = {}  # of each finished node, unfolded: values and characters
        self._repeated_values = self._repeated_characters = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):  # YAML would drop the `!` of `run: ! grep TODO` without a word
            raise yaml.MarkedYAMLError(problem="text that starts with `!` needs quotes", problem_mark=event.start_mark)
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            self._count_alias(event, node)
        else:
            self._sizes[node] = self._size_of(node)
        return node

    def _size_of(self, node: yaml.Node) -> tuple[int, int]:
        if isinstance(node, yaml.ScalarNode):
            return 1, len(node.value)
        sizes = [self._sizes[child] for child in _children(node)]
        return 1 + sum(values for values, _ in sizes), sum(characters for _, characters in sizes)

    def _count_alias(self, alias: Any, node: yaml.Node) -> None:
        if node not in self._sizes:
            raise _Unfolds(None, f"`*{alias.anchor}` stands inside `&{alias.anchor}`, so it unfolds without end.")
        values, characters = self._sizes[node]
        self._repeated_values += values
        self._repeated_characters += characters
        if self._repeated_values > _MOST_REPEATED_VALUES or self._repeated_characters > _MOST_REPEATED_CHARACTERS:
            limit = f"{_MOST_REPEATED_VALUES:,} values or {_MOST_REPEATED_CHARACTERS:,} characters"
            message = f"With `*{alias.anchor}`, the file's aliases repeat more than the limit of {limit}."
            raise _Unfolds(alias.start_mark.line + 1, message)


class YamlFile:
    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        if len(content) > SIZE_LIMIT:
            raise self._invalid(None, f"The file is larger than the limit of {SIZE_LIMIT // 1024} KiB.", "Shorten it.")
        try:
            loader = _TextLoader(content)
            self._root = loader.get_single_node()
            self._refuse_repeats()
            self.data = loader.construct_document(self._root) if self._root else None
        except yaml.reader.ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            raise self._invalid(line, f"This is not UTF-8 text: {error.reason}.", "Save the file as UTF-8.") from error
        except yaml.MarkedYAMLError as error:
            if found := _NO_BREAK_SPACE.search(content):
                line = content.count(b"\n", 0, found.end()) + 1
                message = "This line contains a no-break space, as text copied from a web page does."
                raise self._invalid(line, message, "Type a plain space in its place.") from error
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, (error.context, error.problem)))
            fix = _QUOTE_ITEMS if error.context == "while parsing a flow sequence" else _QUOTE_IT
            raise self._invalid(mark.line + 1 if mark else None, f"This is not valid YAML: {cause}.", fix) from error
        except _Unfolds as error:
            raise self._invalid(error.line, str(error), "Use fewer aliases, and do not nest them.") from error
        except RecursionError as error:
            raise self._invalid(None, "The file is nested too deeply.", "Flatten it.") from error

    def line_of(self, path: Sequence[str | int]) -> int:
        """The line of the deepest part of the path that the file has."""
        node, line = self._root, 0
        for step in path:
            if isinstance(node, yaml.MappingNode):
                found = next(((key, value) for key, value in node.value if key.value == step), None)
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                found = (node.value[step], node.value[step])
            else:
                found = None
            if found:
                line, node = found[0].start_mark.line, found[1]
        return line + 1

    def _refuse_repeats(self) -> None:
        waiting = [self._root] if self._root else []
        while waiting:
            node = waiting.pop()
            waiting += _children(node)
            if isinstance(node, yaml.MappingNode):
                seen = set()
                for key, _ in node.value:
                    if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                        if key.value in seen:
                            raise self._invalid(key.start_mark.line + 1, f"`{key.value}` is given twice.", "Keep one.")
                        seen.add(key.value)

    def _invalid(self, line: int | None, message: str, fix: str) -> Invalid:
        return Invalid.of("invalid-yaml", [Problem(self.name, line, message, fix)])


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    if isinstance(node, yaml.SequenceNode):
        return list(node.value)
    return []
