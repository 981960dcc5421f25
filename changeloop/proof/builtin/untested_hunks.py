"""`uses: untested-hunks`: takes back each changed hunk of code in turn, and names those that no test notices."""

from changeloop.proof.hunks import ChangedFile, Hunk
from changeloop.proof.mutation import sources
from changeloop.proof.mutation.engine import SPENT, Engine
from changeloop.proof.mutation.mutant import Mutant
from changeloop.proof.reports import Remark
from changeloop.proof.trial import Outcome, Trial, judged, remark


def run(trial: Trial) -> Outcome:
    hunks = [(file, hunk) for file in sources.changed_code(trial) for hunk in sources.hunks_that_matter(file)]
    if not hunks:
        return Outcome("pass", "no hunk of code has changed")
    engine = Engine(trial)
    remarks = []
    for number, (file, hunk) in enumerate(hunks):
        result = SPENT
        if number < trial.options["most_hunks"]:
            result = engine.attempt(Mutant(file.path, hunk.start + 1, file.without(hunk)))
        if result.status != "fail":
            remarks.append(_remark(engine.check, file, hunk, result))
    return _verdict(remarks, len(hunks))


def _remark(name: str, file: ChangedFile, hunk: Hunk, result: Outcome) -> Remark:
    line = hunk.start + 1
    if result.status == "pass":
        span = f"lines {line} to {line + len(hunk.added) - 1}" if len(hunk.added) > 1 else "this line"
        message = f"{name} still passes without the change to {span if hunk.added else 'what was removed here'}."
        return remark(file.path, line, "untested", message, "Add a test that fails without it, or take it back.")
    fix = "Raise `budget` or `most_hunks`, split the change, or ask a person to waive this."
    return remark(file.path, line, "not-judged", f"This hunk was not judged: {result.note}.", fix, "warning")


def _verdict(remarks: list[Remark], total: int) -> Outcome:
    unjudged = sum(found.rule == "not-judged" for found in remarks)
    note = f"hunks: {total - len(remarks)} noticed, {len(remarks) - unjudged} untested, {unjudged} not judged"
    result = judged(remarks, note)
    return result._replace(status="inconclusive") if unjudged and result.status == "pass" else result
