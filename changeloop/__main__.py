"""The entry point. The commands that agents call most go straight to their functions, since imports are the latency."""

import gc
import os
import sys
from pathlib import Path


def main() -> int:
    # Collecting garbage among the imports, and again at exit, is a tenth of a short run.
    gc.set_threshold(100_000)
    try:
        return _dispatch()
    finally:
        gc.freeze()


def _dispatch() -> int:
    start, args = Path(), sys.argv[1:]
    while len(args) > 1 and args[0] == "-C":
        start, args = start / args[1], args[2:]
    if len(args) > 1 and args[0] == "hook" and not args[1].startswith("-") and "--help" not in args:
        from changeloop.cli import hook

        if start != Path():
            os.chdir(start)
        return hook.main(args[1], args[2:])

    from changeloop.cli import everyday
    from changeloop.cli.invocation import Invocation

    run = Invocation(start, as_json="--json" in args)
    command, *rest = [word for word in args if word != "--json"] or [""]
    if command in everyday.PLAIN and len(rest) <= 1 and not any(word.startswith("-") for word in rest):
        return everyday.PLAIN[command](run, *rest)

    from changeloop.cli import app

    return app.main(run, args)


if __name__ == "__main__":
    sys.exit(main())
