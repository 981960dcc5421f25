"""Running a check that is a command of the project's, and judging what it left."""

import posixpath
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from changeloop.contract import kinds, patterns
from changeloop.contract.calls import calls_of
from changeloop.contract.shell_syntax import as_script, commands_in
from changeloop.contract.tree_files import TreeFiles
from changeloop.proof import known_failures, outcome, reports
from changeloop.proof.context import RunContext
from changeloop.proof.job import Job, fit_a_command
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.reports import Remark
from changeloop.proof.trial import Trial


def run(trial: Trial) -> Outcome:
    context = trial.context
    if kinds.takes_changed_files(context.job.check) and not context.job.changed:
        return Outcome("pass", "none of its files has changed")
    if not fit_a_command(context.job.changed):
        raise CannotRun("more files have changed than one command can take")
    result = run_once(context, context.job.check.timeout)
    if context.job.check.new_only and result.status == "fail" and result.remarks:
        return _against_the_base(context, result)
    return result


def run_once(context: RunContext, timeout: float) -> Outcome:
    job, worktree = context.job, context.scratch
    context.hold(job.tree)
    tracked = patterns.files_of(context.project, worktree.tree) if job.check.report else {}
    for left_over in _report_files(context):
        if str(left_over.relative_to(worktree.path)) in tracked:
            note = f"its report {job.check.report_path} is committed, so no run can be told from it"
            return Outcome("inconclusive", note)
        left_over.unlink()
    context.require_own_code(job.check.run)
    ending = context.run(command_of(job), timeout)
    if ending.mishap:
        return Outcome("error", ending.mishap, ending.code, category="timeout" if ending.timed_out else "")
    with context.log.as_file() as log:
        left = reports.Run(worktree.path, tracked, log, _report_files(context))
        result = outcome.judge(job.check, ending.code, left, worktree.rewritten())
    if result.status == "pass" and result.tests and ending.code:
        return _with_known_failures(context, result, ending.code)
    return result


def command_of(job: Job) -> str | list[str]:
    if job.files and job.check.run_tests:
        return _filled(job.check.run_tests, "{files}", job.files)
    return _filled(job.check.run, "{changed}", job.changed)


def _filled(command: str | list[str], blank: str, files: Sequence[str]) -> str | list[str]:
    folder = next((each.folder for each in commands_in(as_script(command)) if blank in each.words), "")
    relative = (posixpath.relpath(f"/{path}", f"/{folder}") for path in files)
    paths = [f"./{path}" if path.startswith("-") else path for path in relative]
    if isinstance(command, str):
        return command.replace(blank, shlex.join(paths))
    return [part for word in command for part in (paths if word == blank else [word])]


def _with_known_failures(context: RunContext, result: Outcome, code: int) -> Outcome:
    job, command = context.job, command_of(context.job)
    files = TreeFiles(context.project, context.scratch.tree)
    scripts = calls_of(files, [command]).text
    failures = sum(test.outcome == "fail" for test in result.tests)
    note = known_failures.objection(command, scripts, str(job.check.report), code, failures, context.log.text())
    note = note or known_failures.hidden_floor(files)
    return result._replace(status="fail", note=note) if note else result


def _report_files(context: RunContext) -> list[Path]:
    glob = context.job.check.report_path
    return sorted(path for path in (context.scratch.path.glob(glob) if glob else [context.report]) if path.is_file())


def _against_the_base(context: RunContext, result: Outcome) -> Outcome:
    job = context.job
    base_tree = context.project.git.run("rev-parse", f"{job.parent}^{{tree}}")
    try:
        with context.nested(job._replace(tree=base_tree), "base") as on_base:
            base = run_once(on_base, job.check.timeout)
    except CannotRun as error:
        base = Outcome("error", error.cause)
    if base.status != "pass" and not base.remarks:
        return result._replace(note=f"the base could not be scanned ({base.note}), so every finding counts as new")
    new = _beyond(result, base)
    status, note = outcome.of_scan(job.check, result.exit, new, explained=True)
    old = f"findings that the base has too are left out: {len(result.remarks) - len(new):,}"
    return result._replace(status=status, note=note or old, remarks=new)


def _beyond(result: Outcome, base: Outcome) -> list[Remark]:
    """Equal findings share a fingerprint, so a copy of an old one is new."""
    allowance = Counter((remark.fingerprint, remark.level) for remark in base.remarks)
    new = []
    for remark in result.remarks:
        allowance[remark.fingerprint, remark.level] -= 1
        if allowance[remark.fingerprint, remark.level] < 0:
            new.append(remark)
    return new
