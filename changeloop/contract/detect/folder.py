"""Reads one folder's manifests. One that is broken reads as empty, and leaves a sentence that says so."""

import configparser
import json
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from changeloop.contract.patterns import select

Table = dict[str, Any]
_Kind = TypeVar("_Kind", str, list[Any], Table)


class Folder:
    def __init__(self, root: Path, prefix: str, files: Sequence[str]) -> None:
        self.prefix = prefix
        self.files = [file.removeprefix(prefix) for file in files if file.startswith(prefix)]
        self.faults: list[str] = []
        self._path = root / prefix
        self._names = frozenset(self.files)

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

    def toml(self, name: str) -> Table:
        return self.parse(name, tomllib.loads)

    def json(self, name: str) -> Table:
        return self.parse(name, json.loads)

    def ini(self, name: str) -> Table:
        return self.parse(name, _ini)

    def parse(self, name: str, parser: Callable[[str], object]) -> Table:
        try:
            return dig(parser(content), dict) if (content := self.text(name)) else {}
        except (ValueError, SyntaxError, RecursionError, configparser.Error) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            self.faults.append(f"{self.prefix}{name} is not valid, so it was not used: {cause}.")
            return {}


def dig(value: object, kind: type[_Kind], *keys: str) -> _Kind:
    """The value under these keys, or an empty one if it is absent or of another kind."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()


def strings(value: object, *keys: str) -> list[str]:
    """A list's strings, or a string's lines."""
    items = dig(value, list, *keys) or dig(value, str, *keys).splitlines()
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _ini(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}
