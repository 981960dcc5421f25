"""The configuration under which a change is proven: the target's, with the checks that the change adds."""

from typing import TYPE_CHECKING, Any, NamedTuple

from changeloop.change.position import Position, config_of_base
from changeloop.contract.config import config_in
from changeloop.contract.kinds import CONFIG_FILE
from changeloop.contract.record import Record, as_data, as_model
from changeloop.errors import Invalid, Problem, listing
from changeloop.proof.findings import Finding, Waivers
from changeloop.store import records
from changeloop.store.project import Project

if TYPE_CHECKING:
    from changeloop.contract.schema import Config

# Even a waived edit to these counts only once it has landed.
_ALWAYS_THE_TARGETS = (
    "acceptance",
    "risk",
    "land",
    "guard",
    "budget",
    "signing",
    "repositories",
    "sandboxes",
    "receipts",
)


class Governing(NamedTuple):
    config: "Config"
    findings: list[Finding]
    problems: list[Problem]


def governing(project: Project, position: Position, waivers: Waivers) -> Governing:
    if CONFIG_FILE not in position.diff:
        return Governing(position.policy, [], [])
    try:
        proposed = config_in(project, position.tree)
    except Invalid as error:
        return Governing(position.policy, [], error.problems)
    if not proposed:
        return Governing(
            position.policy, [], [Problem(CONFIG_FILE, None, "The change deletes this file.", "Bring it back.")]
        )
    target, base, own = (
        _settings(position.policy),
        _settings(config_of_base(project, position.base, position.policy)),
        _settings(proposed),
    )
    edits = {name: own.get(name) for name in {**base, **own} if own.get(name) != base.get(name)}
    added = {name: value for name, value in edits.items() if name not in base}
    edited = {name: value for name, value in edits.items() if name in base}
    settings = target | {name: value for name, value in added.items() if name not in target}
    findings = waivers.applied_to([_finding(position, edited)] if edited else [])
    if findings and findings[0].waiver:
        settings |= {name: value for name, value in edited.items() if name not in _ALWAYS_THE_TARGETS}
    return Governing(_config(settings), findings, [])


def _settings(config: "Config") -> dict[str, Any]:
    """Each check and each other section under a name of its own."""
    sections = {name: value for name, value in as_data(config).items() if name != "checks"}
    return sections | {f"checks.{name}": check for name, check in config.checks.items()}


def _config(settings: dict[str, Any]) -> "Config":
    checks = {
        name.removeprefix("checks."): value for name, value in settings.items() if name.startswith("checks.") and value
    }
    sections = {name: value for name, value in settings.items() if not name.startswith("checks.")}
    config: Config = as_model(Record(sections, checks=checks))
    return config


def _finding(position: Position, edited: dict[str, Any]) -> Finding:
    message = (
        f"The change edits {listing(edited, 6)} in {CONFIG_FILE}. Until a person agrees, the target's version governs."
    )
    fix = f'Take the edit back, or ask a person to run `cl waive {position.change.id} check-edited --reason "..."`.'
    return Finding(
        "check-edited", "", message, fix, place=CONFIG_FILE, basis=records.digest(edited), for_person="check-edited"
    )
