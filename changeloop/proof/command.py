"""Running a check that is a command of the project's, and judging what it left."""

import shlex
from collections import Counter
from pathlib import Path

from changeloop.contract import patterns
from changeloop.proof import outcome, reports
from changeloop.proof.job import Job
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.reports import Remark
from changeloop.proof.station import Station


def observe(station: Station) -> Outcome:
    result = run_once(station, station.job.check.timeout)
    if station.job.check.new_only and result.status == "fail" and result.remarks:
        return _against_the_base(station, result)
    return result


def run_once(station: Station, timeout: float) -> Outcome:
    job, worktree = station.job, station.scratch
    tree = station.hold(job.tree)
    tracked = patterns.files_of(station.project, job.tree)
    for left_over in _report_files(station):
        if str(left_over.relative_to(worktree.path)) in tracked:
            note = f"its report {job.check.report_path} is committed, so no run can be told from it"
            return Outcome("inconclusive", note)
        left_over.unlink()
    station.require_own_code(job.check.run)
    ending = station.run(command_of(job), timeout)
    if ending.mishap:
        return Outcome("error", ending.mishap, ending.code)
    left = reports.Run(worktree.path, tracked, station.log, _report_files(station))
    return outcome.judge(job.check, ending.code, left, worktree.rewritten(tree))


def command_of(job: Job) -> str | list[str]:
    command = job.check.run_tests
    if not job.files or not command:
        return job.check.run
    paths = [f"./{path}" if path.startswith("-") else path for path in job.files]
    if isinstance(command, str):
        return command.replace("{files}", shlex.join(paths))
    return [part for word in command for part in (paths if word == "{files}" else [word])]


def _report_files(station: Station) -> list[Path]:
    glob = station.job.check.report_path
    return sorted(path for path in (station.scratch.path.glob(glob) if glob else [station.report]) if path.is_file())


def _against_the_base(station: Station, result: Outcome) -> Outcome:
    job = station.job
    base_tree = station.project.git.run("rev-parse", f"{job.parent}^{{tree}}")
    try:
        base = run_once(station.for_another(job._replace(tree=base_tree, stripped=()), "base"), job.check.timeout)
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
