"""What library calls do, in words that all the languages share."""

from collections.abc import Sequence

from changeloop.guard.addresses import is_local
from changeloop.guard.call import Call
from changeloop.guard.effects import DOWNLOADED, UNKNOWN, is_unknown


def perform(call: Call, action: str, values: Sequence[str]) -> str:
    """Note the effects of one library call, and give what it returns."""
    first, second = [*values, UNKNOWN, UNKNOWN][:2]
    if action == "open":
        action = "write" if set(second) & set("wax+>") and len(second) < 4 else "read"
    if action in ("delete", "move"):
        call.deletes([first])
    if action in ("read", "copy"):
        call.reads([first], below=action == "copy")
    if action in ("write", "copy", "move"):
        # Scripts compute the paths that they write all the time. Only a delete of an unknown path is worth a question.
        path = first if action == "write" else second
        call.writes([] if is_unknown(path[:1]) else [path])
    if action == "shell":
        call.shell.subshell("").run_script(first)
    if action == "run":
        call.shell.subshell("").run_program(values)
    if action == "send" and not is_local(first):
        call.flag("outward")
    if action == "evaluate" and DOWNLOADED in first:
        call.scope.note("remote-code", call.name)
    if action in ("fetch", "send"):
        return DOWNLOADED
    return (action == "read" and call.scope.content(first)) or UNKNOWN


def table(**actions: str) -> dict[str, str]:
    """From the names under each action to the action of each name."""
    return {name: action for action, names in actions.items() for name in names.split()}
