"""Slow answers that object ids settle for good, such as a validated config, kept on disk between commands."""

import _pickle as pickle  # the C half; `pickle` adds a millisecond to every hook
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from changeloop import __version__
from changeloop.store import files, records

Value = TypeVar("Value")

_SOURCES = (
    "agents",
    "change",
    "contract",
    "contract/installs",
    "contract/workspaces",
    "openspec",
    "proof",
    "proof/comparisons",
    "proof/rigging",
    "proof/syntax",
)


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._answers: dict[str, Any] = {}
        self._trusts_the_disk = True

    def remember(self, question: object, work_out: Callable[[], Value]) -> Value:
        """The question must name all that the answer depends on."""
        name = records.digest(question, _code_stamp())
        if name not in self._answers:
            self._answers[name] = self._recall(name, work_out) if self._trusts_the_disk else work_out()
        answer: Value = self._answers[name]
        return answer

    def distrust(self) -> None:
        """Work everything out afresh from here on, as decisions and Land do."""
        if self._trusts_the_disk:
            self._trusts_the_disk = False
            self._answers.clear()

    def _recall(self, name: str, work_out: Callable[[], Value]) -> Any:
        """Nothing is unpickled that this user's cl has not sealed."""
        path = self.folder / name[:32]
        with suppress(OSError):
            seal, _, pickled = path.read_bytes().partition(b"\n")
            if records.is_seal_of(seal, name.encode() + pickled):
                return pickle.loads(pickled)
        answer = work_out()
        pickled = pickle.dumps(answer)
        with suppress(OSError):  # the cache is never worth a failure
            files.write_atomically(path, records.seal_of(name.encode() + pickled) + b"\n" + pickled)
        return answer


@cache
def _code_stamp() -> tuple[str, int]:
    """Changes whenever the code that works answers out does, so that no version reads another's."""
    package = Path(__file__).parent.parent
    sources = (file for folder in _SOURCES for file in os.scandir(package / folder) if file.name.endswith(".py"))
    return __version__, sum(file.stat().st_mtime_ns for file in sources)
