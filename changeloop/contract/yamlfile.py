"""Reading a YAML file that a person wrote, and remembering the line of each part."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import yaml

from changeloop.errors import Invalid, Problem

SIZE_LIMIT = 256 * 1024
_NODE_LIMIT = 100_000  # aliases can make a small file unfold without end
_MERGE = "tag:yaml.org,2002:merge"
_NO_BREAK_SPACE = re.compile(rb"(?:^ *-?|:)\xc2\xa0", re.MULTILINE)  # where YAML needs a plain one
_QUOTE_IT = (
    "Check the indentation (spaces, no tabs), and quote text that holds `: ` or starts with one of ! * & [ { @ `."
)
_QUOTE_ITEMS = 'Close the list with `]`, and quote each item that holds a bracket or a `?`, as in `["test_x[1]"]`.'


class _TextLoader(yaml.SafeLoader):
    """Scalars stay text, so that `run: true` is a command and `id: no` a name. The schema makes the numbers."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        start: [(tag, shape) for tag, shape in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if getattr(event, "tag", None):  # YAML would drop the `!` of `run: ! grep TODO` without a word
            raise yaml.MarkedYAMLError(problem="text that starts with `!` needs quotes", problem_mark=event.start_mark)
        return super().compose_node(parent, index)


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
                message = "This line holds a no-break space, as text copied from a web page does."
                raise self._invalid(line, message, "Type a plain space in its place.") from error
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, (error.context, error.problem)))
            fix = _QUOTE_ITEMS if error.context == "while parsing a flow sequence" else _QUOTE_IT
            raise self._invalid(mark.line + 1 if mark else None, f"This is not valid YAML: {cause}.", fix) from error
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
        waiting = [self._root]
        for _ in range(_NODE_LIMIT):
            if not waiting:
                return
            node = waiting.pop()
            if isinstance(node, yaml.SequenceNode):
                waiting += node.value
            elif isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    if isinstance(key, yaml.ScalarNode) and key.tag != _MERGE:
                        if key.value in seen:
                            raise self._invalid(key.start_mark.line + 1, f"`{key.value}` is given twice.", "Keep one.")
                        seen.add(key.value)
                    waiting += (key, value)
        raise self._invalid(None, f"The file unfolds to more than {_NODE_LIMIT:,} values.", "Use fewer aliases.")

    def _invalid(self, line: int | None, message: str, fix: str) -> Invalid:
        return Invalid.of("invalid-yaml", [Problem(self.name, line, message, fix)])
