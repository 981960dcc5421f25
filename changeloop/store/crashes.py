"""Any exception as a refusal. One that is a bug leaves its traceback in the crash log."""

import traceback
from contextlib import suppress

from changeloop.errors import Refusal
from changeloop.store import records


class Interrupted(Refusal):
    exit_code = 130


class Bug(Refusal):
    exit_code = 3


def as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, KeyboardInterrupt):
        return Interrupted("interrupted", "Interrupted.", "Run it again when you are ready.")
    if isinstance(error, OSError):
        return Refusal("system", str(error), "Fix that, such as by freeing disk space, then run this again.")
    return Bug("bug", f"This is a bug in cl: {error!r}", f"Please report it, with {_crash_log(error)}.")


def _crash_log(error: BaseException) -> str:
    path = records.user_folder() / "crash.log"
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(traceback.format_exception(error)), errors="backslashreplace")
        return str(path)
    return "the command that you ran"
