"""The configuration under which a change is proven: the target's, with the checks that the change adds."""

from typing import Any, NamedTuple

from changeloop.change.position import Position, config_of_base
from changeloop.contract.config import config_in
from changeloop.contract.kinds import CONFIG_FILE
from changeloop.contract.schema import Config
from changeloop.errors import Invalid, Problem, listing
from changeloop.proof.findings import Finding, Waivers
from changeloop.store import records
from changeloop.store.project import Project

# A waived edit to any other section counts only once it has landed.
_WAIVABLE = ("version", "jobs", "setup", "tests", "redact")
_CHECK = "checks."


class EffectiveConfig(NamedTuple):
    config: Config
    findings: list[Finding]
    problems: list[Problem]


def effective_config(project: Project, position: Position, waivers: Waivers) -> EffectiveConfig:
    policy = position.policy
    if CONFIG_FILE not in position.diff:
        return EffectiveConfig(policy, [], [])
    try:
        proposed = config_in(project, position.tree)
    except Invalid as error:
        return EffectiveConfig(policy, [], error.problems)
    if not proposed:
        deleted = Problem(CONFIG_FILE, None, "The change deletes this file.", "Bring it back.")
        return EffectiveConfig(policy, [], [deleted])
    base, own = _sections(config_of_base(project, position.base, policy)), _sections(proposed)
    edited = {name: own.get(name) for name in base if own.get(name) != base[name]}
    sections = _sections(policy)
    sections |= {name: check for name, check in own.items() if name not in base and name not in sections}
    findings = waivers.applied_to([_finding(position, edited)] if edited else [])
    if findings and findings[0].waiver:
        sections |= {name: value for name, value in edited.items() if name in _WAIVABLE or name.startswith(_CHECK)}
    checks = {name.removeprefix(_CHECK): check for name, check in sections.items() if name.startswith(_CHECK) and check}
    others: dict[str, Any] = {name: sections[name] for name in _WAIVABLE}
    return EffectiveConfig(policy._replace(checks=checks, **others), findings, [])


def _sections(config: Config) -> dict[str, Any]:
    """Each check and each other section under a name of its own."""
    sections = config._asdict() | {_CHECK + name: check for name, check in config.checks.items()}
    del sections["checks"], sections["read_from"]
    return sections


def _finding(position: Position, edited: dict[str, Any]) -> Finding:
    sections, code = listing(edited, 6), "check-edited"
    message = f"The change edits {sections} in {CONFIG_FILE}. Until a person agrees, the target's version applies."
    fix = f'Take the edit back, or ask a person to run `cl waive {position.change.id} {code} --reason "..."`.'
    return Finding(code, "", message, fix, place=CONFIG_FILE, basis=records.digest(edited), for_person=code)
