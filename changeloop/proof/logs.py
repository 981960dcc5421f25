"""Making a run's words fit to keep: bounded in size, without the scratch's path, and without secrets."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.proof.outcome import Outcome
from changeloop.proof.receipts import WORKTREE
from changeloop.store.redaction import redact

if TYPE_CHECKING:
    from changeloop.contract.schema import Check, Config

_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 3 << 20
_SHORTEST_SECRET = 6


class Cleaner:
    def __init__(self, config: "Config", check: "Check", worktree: Path) -> None:
        self._patterns = config.redact
        self._worktree = str(worktree)
        self._own_values = _values_of(check.env)
        self._values = _values_of(name for each in config.checks.values() for name in each.env)

    def text(self, text: str) -> str:
        return self._without(self._values, text)

    def outcome(self, outcome: Outcome) -> Outcome:
        """A test's id must not depend on what other checks declare, since they are not in the key."""
        tests = [
            test._replace(
                suite=self._without(self._own_values, test.suite),
                name=self._without(self._own_values, test.name),
                message=self.text(test.message),
            )
            for test in outcome.tests
        ]
        remarks = [r._replace(message=self.text(r.message), fix=self.text(r.fix)) for r in outcome.remarks]
        artifacts = {name: self._artifact(content) for name, content in outcome.artifacts.items()}
        return outcome._replace(note=self.text(outcome.note), tests=tests, remarks=remarks, artifacts=artifacts)

    def log(self, path: Path) -> bytes:
        return self.text(bounded(path)).encode()

    def _artifact(self, content: bytes) -> bytes:
        try:
            return content if b"\0" in content else self.text(content.decode()).encode()
        except UnicodeDecodeError:
            return content

    def _without(self, values: dict[str, str], text: str) -> str:
        text = text.replace(self._worktree, WORKTREE)
        for value, name in values.items():
            text = text.replace(value, name)
        return text and redact(text, self._patterns)


def bounded(path: Path) -> str:
    with path.open("rb") as file:
        if (left_out := path.stat().st_size - _HEAD_BYTES - _TAIL_BYTES) <= 0:
            return file.read(_HEAD_BYTES + _TAIL_BYTES).decode(errors="replace")
        head = file.read(_HEAD_BYTES)
        file.seek(left_out, os.SEEK_CUR)
        tail = file.read(_TAIL_BYTES)
    # The lines that the cuts go through are dropped: half a secret would not be recognised.
    head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
    return (head + f"\n[cl left out {left_out:,} bytes here]\n".encode() + tail).decode(errors="replace")


def _values_of(names: Iterable[str]) -> dict[str, str]:
    """Longest first, since one value may hold another."""
    values = {os.environ.get(name, ""): f"[${name}]" for name in names}
    return {value: values[value] for value in sorted(values, key=len, reverse=True) if len(value) >= _SHORTEST_SECRET}
