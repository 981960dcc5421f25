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
        try:
            self._stored = self._path.read_bytes().decode() if self._path.exists() else ""
            self._text = self._stored.removeprefix(_BOM).replace("\r\n", "\n")
            self.data, self._before = self._parsed(), self._parsed()
        except (OSError, ValueError, TOMLKitError) as error:
            raise self._invalid(f"it cannot be read ({error})") from error

    def get(self, keys: Keys, kind: type) -> Any:
        holder = self._holder(keys, create=False)
        value = None if holder is None else holder.get(keys[-1])
        if value is not None and not isinstance(value, kind):
            raise self._invalid(f"`{'.'.join(keys)}` is not what the host expects")
        return kind() if value is None else value

    def set(self, keys: Keys, value: object) -> None:
        """An empty value removes the key, and the tables that held nothing else."""
        holder = self._holder(keys, create=bool(value))
        if holder is not None and value and holder.get(keys[-1]) != value:
            holder[keys[-1]] = value
        elif holder is not None and not value and keys[-1] in holder:
            del holder[keys[-1]]
            if not holder and keys[:-1]:
                self.set(keys[:-1], None)

    def save(self) -> bool:
        """Says whether the file changed."""
        if self.data == self._before:
            return False
        if not self.data and "#" not in self._text:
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

    def _holder(self, keys: Keys, *, create: bool) -> MutableMapping[str, Any] | None:
        holder = self.data
        for key in keys[:-1]:
            if key not in holder:
                if not create:
                    return None
                holder[key] = {}
            holder = holder[key]
            if not isinstance(holder, MutableMapping):
                raise self._invalid(f"`{key}` is not what the host expects")
        return holder

    def _invalid(self, cause: str) -> Invalid:
        fix = "Mend it, without comments if it is JSON, and run this again. Nothing was written."
        return Invalid("settings-invalid", f"{self.name} cannot be edited: {cause}.", fix)
