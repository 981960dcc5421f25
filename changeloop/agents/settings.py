"""A host's settings file, edited so that all that is not cl's stays as it is."""

import json
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from changeloop.errors import Invalid
from changeloop.store.files import write_atomically

Keys = tuple[str, ...]

_BOM = "\ufeff"


class Settings:
    def __init__(self, root: Path, name: str) -> None:
        self.name = name
        self._path = (root / name).resolve()  # a link into a dotfiles folder stays a link
        self._is_link = (root / name).is_symlink()
        try:
            self._stored = self._path.read_bytes().decode() if self._path.exists() else ""
            self._text = self._stored.removeprefix(_BOM).replace("\r\n", "\n")
            self.data, self._before = self._parsed(), self._parsed()
        except (OSError, ValueError, TOMLKitError) as error:
            raise self._invalid(f"it cannot be read ({error})") from error

    def get(self, keys: Keys, kind: type) -> Any:
        table = self._table(keys, create=False)
        value = None if table is None else table.get(keys[-1])
        if value is not None and not isinstance(value, kind):
            raise self._invalid(f"`{'.'.join(keys)}` is not what the host expects")
        return kind() if value is None else value

    def set(self, keys: Keys, value: object) -> None:
        """An empty value removes the key, and the tables that contained nothing else."""
        table = self._table(keys, create=bool(value))
        if table is not None and value and table.get(keys[-1]) != value:
            table[keys[-1]] = value
        elif table is not None and not value and keys[-1] in table:
            del table[keys[-1]]
            if not table and keys[:-1]:
                self.set(keys[:-1], None)

    def append(self, keys: Keys, item: str) -> None:
        """In place, so that a TOML list keeps its comments."""
        if items := self.get(keys, list):
            items.append(item)
        else:
            self.set(keys, [item])

    def remove(self, keys: Keys, item: str) -> None:
        items = self.get(keys, list)
        items.remove(item)
        if not items:
            self.set(keys, None)

    def save(self) -> bool:
        """Says whether the file changed."""
        if self.data == self._before:
            return False
        if not self.data and "#" not in self._text and not self._is_link:
            self._path.unlink()
            return True
        mode = self._path.stat().st_mode if self._path.exists() else None
        text = self._rendered().replace("\n", "\r\n" if "\r\n" in self._stored else "\n")
        write_atomically(self._path, text.encode("utf-8-sig" if self._stored.startswith(_BOM) else "utf-8"))
        if mode is not None:
            self._path.chmod(mode)
        return True

    def _parsed(self) -> MutableMapping[str, Any]:
        data = tomlkit.parse(self._text) if self.name.endswith(".toml") else json.loads(self._text.strip() or "{}")
        if not isinstance(data, MutableMapping):
            raise ValueError("it is not an object")
        return data

    def _rendered(self) -> str:
        if self.name.endswith(".toml"):
            return tomlkit.dumps(self.data).rstrip("\n") + "\n"
        second = [*self._text.splitlines()[1:], ""][0]
        indent = second[: len(second) - len(second.lstrip())] or 2
        return json.dumps(self.data, indent=indent, ensure_ascii=False) + "\n"

    def _table(self, keys: Keys, *, create: bool) -> MutableMapping[str, Any] | None:
        table = self.data
        for key in keys[:-1]:
            if key not in table:
                if not create:
                    return None
                table[key] = {}
            table = table[key]
            if not isinstance(table, MutableMapping):
                raise self._invalid(f"`{key}` is not what the host expects")
        return table

    def _invalid(self, cause: str) -> Invalid:
        fix = "Fix it, without comments if it is JSON, and run this again. Nothing was written."
        return Invalid("settings-invalid", f"{self.name} cannot be edited: {cause}.", fix)
