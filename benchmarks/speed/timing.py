"""Medians of commands that take turns, so that the machine's moods hit them alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    words: Sequence[object]
    cwd: Path
    stdin: bytes = b""
    before: Callable[[], object] = lambda: None
    after: Callable[[], object] = lambda: None


class Cost(NamedTuple):
    ms: float
    megabytes: float  # of the largest process
    cpu_ms: float


def medians(commands: Sequence[Command], rounds: int) -> list[Cost]:
    """The first round only warms the caches."""
    _, *samples = ([_once(command) for command in commands] for _ in range(rounds + 1))
    return [
        Cost(
            statistics.median(c.ms for c in costs),
            max(c.megabytes for c in costs),
            statistics.median(c.cpu_ms for c in costs),
        )
        for costs in zip(*samples, strict=True)
    ]


def settle() -> None:
    """Wait until the disk is quiet, and files are old enough for git and cl to trust their times."""
    os.sync()
    time.sleep(2.5)


def _once(command: Command) -> Cost:
    command.before()
    words, quiet = [str(word) for word in command.words], subprocess.DEVNULL
    started = time.perf_counter()
    process = subprocess.Popen(words, cwd=command.cwd, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    assert process.stdin
    process.stdin.write(command.stdin)
    process.stdin.close()
    _, status, usage = os.wait4(process.pid, 0)
    elapsed = time.perf_counter() - started
    process.returncode = status
    if status:
        sys.exit(f"{words} failed in {command.cwd}")
    command.after()
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(elapsed * 1000, megabytes, (usage.ru_utime + usage.ru_stime) * 1000)
