"""`uses: untested-hunks`: takes back each changed hunk of code in turn, and names those that no test notices."""

import time
from pathlib import PurePosixPath

from changeloop.contract import kinds, patterns
from changeloop.git import trees
from changeloop.proof import command
from changeloop.proof.hunks import ChangedFile, Hunk
from changeloop.proof.reports import Remark
from changeloop.proof.trial import CannotRun, Outcome, Trial, judged, remark
from changeloop.store import files

_NOT_CODE = (*kinds.DEPENDENCY_MANIFESTS, f"/{kinds.CONFIG_FILE}", ".gitignore", ".gitattributes", ".gitmodules")
_COMMENTS = {
    **dict.fromkeys((".py", ".rb", ".sh", ".yaml", ".yml", ".toml"), b"#"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".c", ".h", ".cpp"), b"//"),
}


def run(trial: Trial) -> Outcome:
    name = trial.options["check"]
    hunks = [(file, hunk) for file in _code(trial, name) for hunk in file.hunks if _changes_code(file, hunk)]
    if not hunks:
        return Outcome("pass", "no hunk of code has changed")
    deadline = time.monotonic() + min(trial.options["budget"], trial.seconds_left())
    # Unless the tests pass here and now, their failing below would say nothing.
    whole = _try(trial, name, trial.change.tree, deadline)
    remarks = []
    for number, (file, hunk) in enumerate(hunks):
        if whole.status != "pass":
            result = Outcome("inconclusive", f"{name} did not pass with every hunk in place ({whole.note or 'fail'})")
        elif number >= trial.options["most_hunks"] or time.monotonic() >= deadline:
            result = Outcome("inconclusive", "the budget was spent")
        else:
            result = _try(trial, name, _tree_without(trial, file, hunk), deadline)
        trial.say(f"Without {file.path}:{hunk.start + 1}, {name} is {result.status}. {result.note}".rstrip())
        if result.status != "fail":
            remarks.append(_remark(name, file, hunk, result))
    return _verdict(remarks, len(hunks))


def _code(trial: Trial, name: str) -> list[ChangedFile]:
    config = trial.job.config
    changed = {file.path: file for file in trial.files(trial.options["paths"]) if file.new is not None}
    others = {*kinds.test_files(config.tests, changed), *patterns.select(_NOT_CODE, changed)}
    return [changed[path] for path in kinds.not_prose(changed) if path not in others]


def _changes_code(file: ChangedFile, hunk: Hunk) -> bool:
    comment = _COMMENTS.get(PurePosixPath(file.path).suffix, ())

    def code(lines: list[bytes]) -> list[bytes]:
        return [line.rstrip() for line in lines if line.strip() and not line.lstrip().startswith(comment)]

    return code(hunk.removed) != code(hunk.added)


def _tree_without(trial: Trial, file: ChangedFile, hunk: Hunk) -> str:
    tree, content = trial.change.tree, file.without(hunk)
    mode = trees.listing(trial.git, tree, [file.path])[file.path].mode
    entry = None if content is None else trees.store(trial.git, content)._replace(mode=mode)
    return trees.edited(trial.git, tree, {file.path: entry})


def _try(trial: Trial, name: str, tree: str, deadline: float) -> Outcome:
    left = round(max(0.1, deadline - time.monotonic()), 1)
    with trial.context.nested(trial.job._replace(name=name, tree=tree), "attempt") as attempt:
        try:
            return command.run_once(attempt, min(left, attempt.job.check.timeout))
        except CannotRun as error:
            return Outcome("error", error.cause)
        finally:
            files.delete(attempt.folder)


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
