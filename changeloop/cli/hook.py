"""`cl hook HOST`: one event on the standard input, and the answer in that host's protocol."""

import gc
import sys

from changeloop.agents import hooking
from changeloop.agents.events import START, STOP, TOOL
from changeloop.agents.hosts import HOSTS

_BLOCKS = 2  # the exit code by which hosts block a call


def main(host: str, args: list[str]) -> int:
    gc.disable()  # the process lives only for a moment
    if host not in HOSTS:
        print(f"There is no host `{host}`. The choices are: {', '.join(HOSTS)}.", file=sys.stderr)
        return _BLOCKS
    moment = next((word for word in args if word in (TOOL, START, STOP)), None)
    event = sys.stdin.buffer.read(hooking.LARGEST_EVENT + 1) if sys.stdin else b""
    print(hooking.answer(host, event, moment), end="", flush=True)
    return 0
