"""`cl hook HOST`: one event on the standard input, and the answer in that host's protocol."""

import gc
import sys

_BLOCKS = 2  # the exit code by which hosts block a call


def main(host: str, args: list[str]) -> int:
    # The process lives for a moment, and collecting would only walk the modules that it imports.
    gc.disable()
    import json

    from changeloop.agents import hooking
    from changeloop.agents.events import START, STOP, TOOL
    from changeloop.agents.hosts import HOSTS

    if host not in HOSTS:
        print(f"There is no host `{host}`. The choices are: {', '.join(HOSTS)}.", file=sys.stderr)
        return _BLOCKS
    moment = next((word for word in args if word in (TOOL, START, STOP)), None)
    answer = hooking.answer(host, sys.stdin.buffer.read(hooking.LARGEST_EVENT + 1) if sys.stdin else b"", moment)
    if answer is not None:
        print(json.dumps(answer), flush=True)
    gc.freeze()  # the same for the collection at exit
    return 0
