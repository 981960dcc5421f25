"""Reads one folder's manifests. One that is broken reads as empty, and leaves a sentence that says so."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from changeloop.contract.patterns import select
from changeloop.contract.tree_files import Table, dig, parse_ini, parse_yaml

Parser = Callable[[str], object]

_PARSERS: dict[str, Parser] = {
    ".toml": tomllib.loads,
    ".json": json.loads,
    ".ini": parse_ini,
    ".cfg": parse_ini,
    ".yaml": parse_yaml,
}


class Folder:
    def __init__(self, root: Path, prefix: str, files: Sequence[str]) -> None:
        self.prefix = prefix
        self.files = [file.removeprefix(prefix) for file in files if file.startswith(prefix)]
        self.faults: list[str] = []
        self._root = root
        self._path = root / prefix
        self._names = frozenset(self.files)

    def inner(self, path: str, packages: Iterable[str]) -> "Folder":
        """A folder of this one, without the other packages that lie in it."""
        start = f"{path}/" if path else ""
        others = tuple(f"{other}/" for other in packages if other != path and other.startswith(start))
        files = [self.prefix + file for file in self.files if file.startswith(start) and not file.startswith(others)]
        return Folder(self._root, self.prefix + start, files)

    def has(self, *names: str) -> list[str]:
        return [name for name in names if name in self._names]

    def matching(self, *patterns: str) -> list[str]:
        return select(patterns, self.files)

    def text(self, name: str) -> str:
        if not self.has(name):
            return ""
        try:
            content = (self._path / name).read_bytes()
        except OSError as error:
            self.faults.append(f"{self.prefix}{name} cannot be read: {error.strerror}.")
            return ""
        return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")

    def variables_in(self, *names: str) -> list[str]:
        return [variable for name in names for variable in re.findall(r"\$\{(\w+)", self.text(name))]

    def table(self, name: str, parser: Parser | None = None) -> Table:
        """Without a parser, the file's ending chooses one."""
        parser = parser or _PARSERS[Path(name).suffix]
        try:
            return dig(parser(content), dict) if (content := self.text(name)) else {}
        except (ValueError, SyntaxError, RecursionError, configparser.Error) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            self.faults.append(f"{self.prefix}{name} is not valid, so it was not used: {cause}.")
            return {}
