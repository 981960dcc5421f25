"""Binding a decision to what the page showed."""

import os
import re
from urllib.parse import quote, unquote_to_bytes

from changeloop.change import proofs_under_way, runs
from changeloop.change.answers import Running
from changeloop.change.evaluation import Evaluation
from changeloop.change.position import Position
from changeloop.errors import Invalid, Refusal
from changeloop.git import trees
from changeloop.store import ledger, records
from changeloop.store.journal import Journal
from changeloop.store.project import Project
from changeloop.ui.messages import Shown


def of(seen: Evaluation) -> Shown:
    """The terms are what else a decision rests on: the contract, the risk, the findings and what people have said."""
    position = seen.position
    findings = sorted((found.id, found.message, found.blocking) for found in seen.proof.findings)
    judged = (position.contract.claims, seen.risk.tier, seen.least_level, findings)
    terms = records.digest(position.identity, judged, position.change.decisions)
    return Shown(position.tree, position.base.tree, terms)


def require(seen: Evaluation, shown: Shown) -> None:
    require_snapshot(seen.position, shown)
    if of(seen).terms != shown.terms:
        raise outdated(
            f"The findings, the decisions or the policy of {seen.id} have changed since this page showed them."
        )


def require_snapshot(position: Position, shown: Shown) -> None:
    if (position.tree, position.base.tree) != (shown.snapshot, shown.base):
        message = f"The sandbox of {position.change.id} has changed since this page showed it. Nothing was decided."
        raise Refusal("stale-snapshot", message, "Read what has changed, then decide again.")


def outdated(message: str) -> Refusal:
    return Refusal("stale-page", f"{message} Nothing was decided.", "Read the page as it is now, then decide again.")


def stamp_of(project: Project) -> str:
    """Changes whenever a command has done something that a page may show."""
    return records.digest(ledger.size(project), sorted(running(project)), Journal.of_land(project).is_open)[:16]


def running(project: Project) -> dict[str, Running]:
    """By change. `cl run` has more to tell than a proof that its agent has started."""
    return {each.change: each for each in (*proofs_under_way.all_running(project), *runs.all_running(project))}


def as_shown(project: Project, position: Position, shown: Shown) -> Position:
    """For a comment, which is about the lines that its writer saw and follows them from there."""
    base = position.base._replace(tree=object_id(project, shown.base))
    return position._replace(tree=object_id(project, shown.snapshot), base=base)


def object_id(project: Project, text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", text) or not trees.exists(project.git, f"{text}^{{tree}}"):
        raise Invalid("unknown-snapshot", "This repository has no such snapshot.", "Open the change from the inbox.")
    return text


def key_of(path: str) -> str:
    """A path as a page can send it back, whatever its bytes."""
    return quote(os.fsencode(path))


def path_of(key: str) -> str:
    return os.fsdecode(unquote_to_bytes(key.encode(errors="replace")))
