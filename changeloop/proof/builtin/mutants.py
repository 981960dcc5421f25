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


def run(trial: Trial) -> Outcome:
    code = sources.changed_code(trial)
    edits = sources.edits_in_turn(code)
    if not edits:
        unread = [file.path for file in code if re.search(kinds.CODE, file.path) and not sources.can_mutate(file)]
        return Outcome("pass", f"cl cannot mutate {listing(unread)}" if unread else "no changed line has a mutant")
    engine = Engine(trial, trial.change.test_files)
    if engine.unbroken.status != "pass" and trial.change.test_files:  # they may need the others
        engine = Engine(trial)
    survivors: dict[tuple[str, int], Remark] = {}
    counts: Counter[str] = Counter()
    result = SPENT
    for file, line, edit in edits:
        if (file.path, line) in survivors:
            continue
        mutant = sources.mutant_of(file, line, edit)
        result = engine.attempt(mutant)
        counts[result.status] += 1
        if result.status == "pass":
            survivors[file.path, line] = _survivor(file, mutant)
        if result == SPENT or engine.unbroken.status != "pass" or len(survivors) == trial.options["most_shown"]:
            break
    remarks, tried = list(survivors.values()), counts["pass"] + counts["fail"]
    if not tried:
        fix = "Raise `budget`, or give the check `run_tests`."
        remarks.append(remark("", None, "mutants-untried", f"No mutant was tried: {result.note}.", fix, "warning"))
    return judged(
        remarks, f"mutants: {counts['fail']} killed, {counts['pass']} survived, {len(edits) - tried} not tried"
    )


def _survivor(file: ChangedFile, mutant: Mutant) -> Remark:
    old, new = (_quote(content, mutant.line) for content in (file.new, mutant.content))
    message = f"The tests still pass with {file.path}:{mutant.line} changed: `{old}` → `{new}`."
    return remark(file.path, mutant.line, "mutant-survived", message, _FIX, "warning")


def _quote(content: bytes | None, line: int) -> str:
    text = (content or b"").split(b"\n")[line - 1].decode("utf-8-sig", "replace").strip()
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
