"""`cl doctor`: find and explain each broken state, and repair the safe ones."""

from typing import NamedTuple

from changeloop.agents import freeze
from changeloop.errors import Refusal, listing
from changeloop.maintenance import config_health, gates, hook_health, state_health
from changeloop.maintenance.finding import Finding
from changeloop.store.project import Project


class CheckedFinding(NamedTuple):
    code: str
    level: str
    message: str
    fix: str
    fixable: bool
    fixed: bool = False


class HealthReport(NamedTuple):
    findings: list[CheckedFinding]
    weakest_gate: gates.Weakness | None = None


def check_health(project: Project, *, fix: bool, freeze_on_drift: bool = False) -> HealthReport:
    rows = []
    for check in (*state_health.CHECKS, *config_health.CHECKS, *hook_health.CHECKS):
        try:
            for finding in check(project):
                rows.append(_handle(finding, fix))
        except Refusal as refusal:
            rows.append(CheckedFinding(refusal.code, "problem", refusal.message, refusal.fix, fixable=False))
    drift = [row.message for row in rows if row.code == "hook-drift"]
    if drift and freeze_on_drift and not freeze.frozen(project):
        freeze.freeze(project, drift[0])
        project.progress.tell("Agents are frozen now, until a person runs `cl freeze --lift`.")
    if broken := [row for row in rows if row.level == "problem" and not row.fixed]:
        advice = "Run `cl doctor --fix`." if any(row.fixable for row in broken) and not fix else broken[0].fix
        message = f"These problems were found: {listing(row.code for row in broken)}."
        raise Refusal("unwell", message, advice).showing(HealthReport(rows))
    return HealthReport(rows, gates.weakest(project, *config_health.on_target(project)))


def _handle(finding: Finding, fix: bool) -> CheckedFinding:
    row = CheckedFinding(finding.code, finding.level, finding.message, finding.fix, fixable=bool(finding.repair))
    if not fix or not finding.repair:
        return row
    try:
        finding.repair()
    except Refusal as refusal:
        return row._replace(fix=f"The repair failed: {refusal.message} {refusal.fix}")
    return row._replace(fixed=True)
