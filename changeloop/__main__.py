"""The entry point. The commands that agents call most go straight to their functions, since imports are the latency."""

import gc
import os
import sys
from importlib import import_module

from changeloop import lazy
from changeloop.cli.output import Output

_HOOK_BLOCKS = 2  # a host that did not get the answer must not take the call for allowed


def main() -> int:
    # Collecting garbage among the imports, and again at exit, is a tenth of a short run.
    gc.set_threshold(100_000)
    lazy.defer()
    output = Output()
    start, args = "", sys.argv[1:]
    while len(args) > 1 and args[0] == "-C":
        start, args = os.path.join(start, args[1]), args[2:]
    try:
        code = _dispatch(start, args)
    except SystemExit as leaving:  # the shell's completion
        if not isinstance(leaving.code, int):
            raise
        code = leaving.code
    finally:
        gc.freeze()
    if output.finish():
        return code
    if args[:1] == ["hook"]:
        return _HOOK_BLOCKS
    return code or 1


def _dispatch(start: str, args: list[str]) -> int:
    """These two modules are imported only now, after `lazy.defer`."""
    if len(args) > 1 and args[0] == "hook" and not args[1].startswith("-") and "--help" not in args:
        if start:
            os.chdir(start)
        return int(import_module("changeloop.cli.hook").main(args[1], args[2:]))
    return int(import_module("changeloop.cli.shortcut").main(start, args))


if __name__ == "__main__":
    sys.exit(main())
