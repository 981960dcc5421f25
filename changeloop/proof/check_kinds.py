"""The kinds of check: a command of the project's, a built-in check, or a plug-in's."""

from importlib import import_module
from typing import NamedTuple, Protocol

from changeloop.contract import plugins
from changeloop.contract.schema import Check
from changeloop.proof import command, outcome
from changeloop.proof.outcome import CannotRun, Outcome
from changeloop.proof.reports import Remark
from changeloop.proof.trial import Trial


class CheckKind(Protocol):
    """A module with this function will do."""

    def run(self, trial: Trial) -> Outcome: ...


def kind_of(check: Check) -> CheckKind:
    if not check.uses:
        return command
    if check.uses in plugins.BUILT_IN[plugins.CHECKS]:
        return _Watched(import_module(f"changeloop.proof.builtin.{check.uses.replace('-', '_')}"))
    return _Watched(_Plugin(check.uses))


class _Watched(NamedTuple):
    """A check that rewrote its inputs has not judged them."""

    kind: CheckKind

    def run(self, trial: Trial) -> Outcome:
        result = self.kind.run(trial)
        if result.status == "pass" and trial.context.part and (rewritten := trial.context.scratch.rewritten()):
            return outcome.of_rewriting(rewritten, result.exit)
        return result


class _Plugin(NamedTuple):
    name: str

    def run(self, trial: Trial) -> Outcome:
        try:
            result = plugins.load(plugins.CHECKS, self.name).run(trial)
            remarks = [_well_formed(Remark(*row)) for row in result.remarks]
            if result.status not in ("pass", "fail", "error", "inconclusive"):
                raise ValueError(f"no run ends as {result.status!r}")
        except CannotRun:
            raise
        except (Exception, SystemExit) as error:  # another package's bug is not a bug in cl, and not a pass
            raise CannotRun(f"the `{self.name}` check failed: {error!r}") from error
        belied = result.status == "pass" and any(remark.level == "error" for remark in remarks)
        return Outcome("fail" if belied else result.status, str(result.note), remarks=remarks)


def _well_formed(remark: Remark) -> Remark:
    file, line, rule, level, *words = remark
    known = level if level in ("warning", "note") else "error"
    return Remark(str(file), int(line) if line else None, str(rule), known, *map(str, words))
