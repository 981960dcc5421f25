"""`uses: golden`: a command's output against a committed file."""

import difflib
import shlex
from itertools import zip_longest

from changeloop.contract import kinds
from changeloop.git import trees
from changeloop.proof.trial import CannotRun, Outcome, Trial, judged, remark

_MOST_DIFFED_LINES = 2000  # difflib is quadratic
_CONTEXT = 3


def run(trial: Trial) -> Outcome:
    command, name = trial.options["run"], trial.options["file"]
    line = command if isinstance(command, str) else shlex.join(command)
    fix = f"If the output is right, run `({line}) > {shlex.quote(name)}`. The person who accepts sees that edit."
    path = trial.checkout() / name
    if name not in trees.listing(trial.git, trial.job.tree, [name]):
        return judged([remark(name, None, "golden", "The golden file is missing, or git ignores it.", fix)])
    if path.is_symlink() or not path.is_file():
        raise CannotRun(f"{name} is not a plain file")
    expected = path.read_bytes()
    trial.context.require_own_code(command)
    code, output = trial.run(command)
    if code:
        message = f"`{kinds.command_text(command)}` exited with {code}."
        return judged([remark(name, None, "golden", message, "Fix what its log names.")])._replace(exit=code)
    if output == expected:
        return Outcome("pass", exit=code)
    trial.keep("output", output)
    wanted, got = expected.splitlines(keepends=True), output.splitlines(keepends=True)
    first = next(place for place, (one, other) in enumerate(zip_longest(wanted, got)) if one != other)
    trial.say(_diff(name, wanted, got, max(0, first - _CONTEXT)))
    message = f"The output has {_shown(got, first)} where this file has {_shown(wanted, first)}."
    return judged([remark(name, first + 1, "golden", message, fix)])._replace(exit=code)


def _diff(name: str, wanted: list[bytes], got: list[bytes], start: int) -> str:
    """Lines that are known to be equal are numbered, which keeps the line numbers true and the comparison quick."""
    same = [f"{number}" for number in range(start)]
    end = start + _MOST_DIFFED_LINES
    old = same + [line.decode(errors="replace").rstrip("\n") for line in wanted[start:end]]
    new = same + [line.decode(errors="replace").rstrip("\n") for line in got[start:end]]
    return "\n".join(difflib.unified_diff(old, new, name, "output", n=_CONTEXT, lineterm=""))


def _shown(lines: list[bytes], place: int) -> str:
    """A long line is left to the diff: cutting it could cut a secret so that redaction misses it."""
    if place >= len(lines):
        return "its end"
    return repr(lines[place].decode(errors="replace")) if len(lines[place]) <= 160 else "a long line"
