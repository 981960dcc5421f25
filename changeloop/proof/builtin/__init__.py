"""The checks that are written `uses: NAME`. Each loads only when it runs."""

from importlib import import_module

from changeloop.contract import kinds
from changeloop.proof import outcome
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.reports import Remark
from changeloop.proof.station import Station
from changeloop.proof.trial import Trial


def observe(station: Station) -> Outcome:
    name, trial = str(station.job.check.uses), Trial(station)
    if name in kinds.BUILT_IN:
        result: Outcome = import_module(f"{__name__}.{name.replace('-', '_')}").run(trial)
    else:
        result = _of_plugin(name, trial)
    if result.status == "pass" and trial.held and (rewritten := station.scratch.rewritten(trial.held)):
        return outcome.of_rewriting(rewritten, result.exit)
    return result


def _of_plugin(name: str, trial: Trial) -> Outcome:
    from importlib.metadata import entry_points

    try:
        result = entry_points(group=kinds.CHECK_ENTRY_POINTS)[name].load().run(trial)
        remarks = [_well_formed(Remark(*row)) for row in result.remarks]
        if result.status not in ("pass", "fail", "error", "inconclusive"):
            raise ValueError(f"no run ends as {result.status!r}")
    except CannotRun:
        raise
    except (Exception, SystemExit) as error:  # another package's bug is not a bug in cl, and not a pass
        raise CannotRun(f"the `{name}` check failed: {error!r}") from error
    belied = result.status == "pass" and any(remark.level == "error" for remark in remarks)
    return Outcome("fail" if belied else result.status, str(result.note), remarks=remarks)


def _well_formed(remark: Remark) -> Remark:
    file, line, rule, level, *words = remark
    known = level if level in ("warning", "note") else "error"
    return Remark(str(file), int(line) if line else None, str(rule), known, *map(str, words))
