"""`uses: mutants`: breaks each changed line in small ways, and shows those that the claims' tests do not notice."""

import re
from collections import Counter

from changeloop.contract import kinds
from changeloop.errors import listing
from changeloop.proof.hunks import ChangedFile
from changeloop.proof.mutation import sources
from changeloop.proof.mutation.engine import SPENT, Engine
from changeloop.proof.mutation.mutant import Mutant
from changeloop.proof.reports import Remark
from changeloop.proof.trial import Outcome, Trial, judged, remark

_LONGEST_QUOTE = 100
_FIX = "Add a test that tells the two apart, unless they mean the same."
_FIX_BUDGET = "Raise `budget`, or give the check `run_tests`."


def run(trial: Trial) -> Outcome:
    code = sources.changed_code(trial)
    edits = sources.edits_in_turn(code)
    if not edits:
        unread = [file.path for file in code if re.search(kinds.CODE, file.path) and not sources.can_mutate(file)]
        return Outcome("pass", f"cl cannot mutate {listing(unread)}" if unread else "no changed line has a mutant")
    engine = Engine(trial, trial.change.test_files)
    survivors: dict[tuple[str, int], Remark] = {}
    counts: Counter[str] = Counter()
    untouched = dict.fromkeys(f"{file.path}:{line}" for file, line, _ in edits)
    result = SPENT
    for file, line, edit in edits:
        if (file.path, line) in survivors:
            continue
        mutant = sources.mutant_of(file, line, edit)
        result = engine.attempt(mutant)
        counts[result.status] += 1
        if result.status in ("pass", "fail"):
            untouched.pop(f"{file.path}:{line}", None)
        if result.status == "pass":
            survivors[file.path, line] = _survivor(file, mutant)
        if result == SPENT or engine.unbroken.status != "pass" or len(survivors) == trial.options["most_shown"]:
            break
    remarks, tried = list(survivors.values()), counts["pass"] + counts["fail"]
    if not tried or (untouched and result == SPENT):
        message = f"No mutant of {listing(untouched)} was tried: {result.note}."
        remarks.append(remark("", None, "mutants-untried", message, _FIX_BUDGET, "warning"))
    return judged(
        remarks, f"mutants: {counts['fail']} killed, {counts['pass']} survived, {len(edits) - tried} not tried"
    )


def _survivor(file: ChangedFile, mutant: Mutant) -> Remark:
    old, new = quotes(*(_line_of(content, mutant.line) for content in (file.new, mutant.content)))
    message = f"The tests still pass with {file.path}:{mutant.line} changed: `{old}` → `{new}`."
    return remark(file.path, mutant.line, "mutant-survived", message, _FIX, "warning")


def _line_of(content: bytes | None, line: int) -> str:
    return (content or b"").split(b"\n")[line - 1].decode("utf-8-sig", "replace").strip()


def quotes(old: str, new: str) -> list[str]:
    """Of long lines, the part where they differ."""
    alike = next((place for place, (one, other) in enumerate(zip(old, new, strict=False)) if one != other), 0)
    start = alike - _LONGEST_QUOTE // 2 if alike > _LONGEST_QUOTE - 10 else 0
    end = start + _LONGEST_QUOTE
    return [("…" if start else "") + text[start:end] + ("…" if text[end:] else "") for text in (old, new)]
