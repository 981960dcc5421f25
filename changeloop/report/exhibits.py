"""Receipts for a page, with as much of their logs and screenshots as fits on it."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from changeloop.change.answers import CheckResult
from changeloop.proof.receipts import WORKTREE, Receipt, Receipts
from changeloop.report import formatting
from changeloop.store.redaction import redact

_MOST_RECEIPTS = 60
_LOG_HEAD = 8 << 10
_LOG_TAIL = 32 << 10
_LARGEST_PICTURE = 2 << 20
_ALL_PICTURES = 8 << 20
# No SVG: it is markup.
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif", b"RIFF": "webp"}


class Artifact(NamedTuple):
    name: str
    picture: str = ""  # a data URL
    note: str = ""


class Exhibit(NamedTuple):
    receipt: Receipt
    log: str | None
    artifacts: list[Artifact]


class Exhibits(NamedTuple):
    of_checks: dict[str, Exhibit]
    of_comparisons: list[Exhibit]
    left_out: int = 0


def exhibits_of(store: Receipts | None, checks: Sequence[CheckResult], keys: Sequence[str]) -> Exhibits:
    if not store:
        return Exhibits({}, [])
    named = {check.receipt: check.name for check in checks}
    own_keys = list(dict.fromkeys(check.key for check in checks if check.key))
    own = [receipt for key in own_keys for receipt in store.under(key) if receipt.id in named]
    others = [receipt for key in keys if key not in own_keys for receipt in store.under(key)[-1:]]
    others.sort(key=lambda receipt: (receipt.check, receipt.purpose))
    receipts = [*sorted(own, key=lambda receipt: receipt.status == "pass"), *others]
    shown = list(_exhibits(store, receipts[:_MOST_RECEIPTS]))
    of_checks = {named[each.receipt.id]: each for each in shown[: len(own)]}
    return Exhibits(of_checks, shown[len(own) :], len(receipts) - len(shown))


def cleaned(text: str) -> str:
    return redact(formatting.without_colours(text)).replace(f"{WORKTREE}/", "").replace(WORKTREE, ".")


def _exhibits(store: Receipts, receipts: Sequence[Receipt]) -> Iterator[Exhibit]:
    room = _ALL_PICTURES
    for receipt in receipts:
        artifacts = []
        for name, path in zip(receipt.artifacts, store.artifacts_of(receipt), strict=True):
            artifacts.append(_artifact(name, path, min(room, _LARGEST_PICTURE)))
            room -= len(artifacts[-1].picture)
        yield Exhibit(receipt, _log(store.log_of(receipt)), artifacts)


def _log(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        content = file.read(_LOG_HEAD)
        if (left_out := path.stat().st_size - _LOG_HEAD - _LOG_TAIL) > 0:
            file.seek(_LOG_HEAD + left_out)
            content += f"\n\n[Cut: {left_out:,} bytes. `cl receipts show {path.stem}` has them.]\n\n".encode()
        return cleaned((content + file.read(_LOG_TAIL)).decode(errors="replace")).strip("\n")


def _artifact(name: str, path: Path, room: int) -> Artifact:
    if path.is_symlink() or not path.is_file():
        return Artifact(name, note="not at hand")
    with path.open("rb") as file:
        start = file.read(12)
    kind = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
    if not kind or (kind == "webp" and not start.endswith(b"WEBP")):
        return Artifact(name, note="kept beside the receipt")
    if path.stat().st_size > room:
        return Artifact(name, note="cut: too large for this page, and kept beside the receipt")
    return Artifact(name, f"data:image/{kind};base64,{base64.b64encode(path.read_bytes()).decode()}")
