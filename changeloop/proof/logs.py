"""Making a run's words fit to keep: bounded in size, without the scratch's path or declared variables' values."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from changeloop.proof.outcome import Outcome
from changeloop.proof.receipts import WORKTREE

if TYPE_CHECKING:
    from changeloop.contract.schema import Check, Config

_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 3 << 20
_SHORTEST_SECRET = 6


class Cleaner:
    def __init__(self, config: "Config", check: "Check", worktree: Path) -> None:
        values = {os.environ.get(name, ""): f"[${name}]" for name in check.env}
        self._swaps = {str(worktree): WORKTREE} | {v: n for v, n in values.items() if len(v) >= _SHORTEST_SECRET}

    def text(self, text: str) -> str:
        for old, new in self._swaps.items():
            text = text.replace(old, new)
        return text

    def outcome(self, outcome: Outcome) -> Outcome:
        return outcome._replace(
            note=self.text(outcome.note),
            tests=[test._replace(name=self.text(test.name), message=self.text(test.message)) for test in outcome.tests],
            remarks=[remark._replace(message=self.text(remark.message)) for remark in outcome.remarks],
        )

    def log(self, path: Path) -> bytes:
        with path.open("rb") as file:
            content = file.read(_HEAD_BYTES)
            if (left_out := path.stat().st_size - _HEAD_BYTES - _TAIL_BYTES) > 0:
                file.seek(left_out, os.SEEK_CUR)
                content += f"\n[cl left out {left_out:,} bytes here]\n".encode()
            content += file.read(_TAIL_BYTES)
        return self.text(content.decode(errors="replace")).encode()
