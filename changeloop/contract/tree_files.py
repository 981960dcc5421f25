"""The files of one tree, read as they are asked for."""

import configparser
import json
import tomllib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import yaml

from changeloop.contract import patterns
from changeloop.git import trees
from changeloop.store.project import Project

Table = dict[str, Any]
_Kind = TypeVar("_Kind")


class TreeFiles(NamedTuple):
    project: Project
    tree: str

    def entry(self, path: str) -> trees.Entry | None:
        """Of a file or a folder."""
        if path.partition("/")[0] in ("", "..") or "\0" in path:
            return None
        return patterns.entry_at(self.project, self.tree, path)

    def has(self, path: str) -> bool:
        entry = self.entry(path)
        return bool(entry and entry.mode not in (trees.FOLDER_MODE, trees.SUBMODULE_MODE))

    def is_link(self, path: str) -> bool:
        entry = self.entry(path)
        return bool(entry and entry.mode == trees.LINK_MODE)

    def matching(self, wanted: Sequence[str]) -> list[str]:
        return list(patterns.matches_in(self.project, self.tree, tuple(wanted)))

    def digest(self, wanted: Sequence[str]) -> str:
        return patterns.digest_matches(self.project, self.tree, wanted)[0]

    def text(self, path: str) -> str:
        """Empty for a file that is not there."""
        if not self.has(path) or not (entry := self.entry(path)):
            return ""
        return _text_of(self.project, path, entry)

    def parsed(self, path: str) -> Table:
        return parse(path, self.text(path))


@lru_cache(256)
def _text_of(project: Project, path: str, entry: trees.Entry) -> str:
    return trees.read(project.git, {path: entry})[path].decode("utf-8-sig", "replace")


def parse(path: str, text: str) -> Table:
    """A manifest that does not parse reads as empty. The tool that it is for will say what is wrong."""
    try:
        return dig(_PARSERS[path.rpartition(".")[2]](text), dict)
    except (ValueError, RecursionError, configparser.Error):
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


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def parse_yaml(text: str) -> object:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(error) from error


_PARSERS: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "toml": tomllib.loads,
    "cfg": parse_ini,
    "yaml": parse_yaml,
}
