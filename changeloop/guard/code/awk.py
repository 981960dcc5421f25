"""awk programs, which can run commands and write files."""

import re

from changeloop.guard.call import Call
from changeloop.guard.effects import UNKNOWN

_STRING = r'"((?:[^"\\]|\\.)*+)"'


def follow(call: Call, script: str) -> None:
    # Patterns go first, and other strings are passed over whole, so that words inside them count for nothing.
    actions = re.sub(r"(^|[~(&|!;}\n])\s*/(?:[^/\\\n]|\\.)++/", r"\1", script)
    for lead, text, after in re.findall(
        rf"(system\s*\(|\bprintf?\b[^\";{{}}>]*>>?|>>?|(?<!\|)\|)?\s*{_STRING}(\s*\|\s*getline|\s*\))?", actions
    ):
        if lead.endswith(">"):
            call.writes([text] if "/" in text and "print" in actions else [])
        elif lead.startswith("system") or lead == "|" or after.endswith("getline"):
            is_whole = not lead.startswith("system") or after
            call.shell.subshell(UNKNOWN).run_script(text if is_whole else text + UNKNOWN)
    if re.search(r'system\s*\(\s*[^\s"]', re.sub(_STRING, '""', actions)):
        call.flag("unknown-command")
