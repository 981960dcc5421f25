"""JSON records that carry a format version, and the per-user seal that shows cl wrote them."""

import hashlib
import hmac
import json
import os
import time
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from changeloop.errors import Refusal
from changeloop.store.files import create_exclusively, write_atomically

FORMAT = 1

Json = dict[str, Any]


class Damaged(Refusal):
    def __init__(self, place: object, cause: str) -> None:
        super().__init__("record-damaged", f"{place} cannot be read: {cause}.", "Run `{command}`.", command="cl doctor")


class TooNew(Refusal):
    def __init__(self, place: object, version: int) -> None:
        message = f"{place} has format {version}, and this cl knows only format {FORMAT}."
        super().__init__("format-too-new", message, "Upgrade changeloop.")


def canonical(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def digest(*values: object) -> str:
    return hashlib.sha256(canonical(values)).hexdigest()


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def parse(content: bytes, place: object) -> Json:
    try:
        record = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Damaged(place, "it is not JSON") from error
    if not isinstance(record, dict) or not isinstance(record.get("version"), int):
        raise Damaged(place, "it has no format version")
    if record["version"] > FORMAT:
        raise TooNew(place, record["version"])
    return record


def read(path: Path) -> Json | None:
    try:
        return parse(path.read_bytes(), path)
    except FileNotFoundError:
        return None


def write(path: Path, record: Mapping[str, object], *, durable: bool = False) -> None:
    write_atomically(path, json.dumps({"version": FORMAT, **record}).encode() + b"\n", durable=durable)


def sealed(kind: str, record: Mapping[str, object]) -> Json:
    """The record with its seal. The kind keeps one sort of record from passing as another."""
    body = {"version": FORMAT, **record}
    return body | {"seal": _seal(kind, body)}


def is_sealed(kind: str, record: Mapping[str, object]) -> bool:
    body = {name: value for name, value in record.items() if name != "seal"}
    return hmac.compare_digest(canonical(record.get("seal")), canonical(_seal(kind, body)))


def seal_of(content: bytes) -> bytes:
    return hmac.digest(_secret(user_folder() / "secret"), content, "sha256").hex().encode()


def is_seal_of(seal: bytes, content: bytes) -> bool:
    return hmac.compare_digest(seal, seal_of(content))


def user_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "changeloop")


def _seal(kind: str, body: Mapping[str, object]) -> str:
    return seal_of(canonical([kind, body])).decode()


@cache
def _secret(path: Path) -> bytes:
    if not path.exists():
        create_exclusively(path, os.urandom(32).hex().encode(), 0o600)
    return path.read_bytes()
