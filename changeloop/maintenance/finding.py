"""One thing that `cl doctor` found."""

from collections.abc import Callable
from typing import Literal, NamedTuple


class Finding(NamedTuple):
    code: str
    message: str
    fix: str = ""
    level: Literal["problem", "warning", "ok"] = "problem"
    repair: Callable[[], object] | None = None  # set only where a repair cannot lose work
