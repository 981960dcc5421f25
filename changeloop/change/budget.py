"""What a change has spent. A spent budget hands the next step to a person, and never drops a check."""

from typing import TYPE_CHECKING

from changeloop.store import work
from changeloop.store.project import Project
from changeloop.store.records import Json

if TYPE_CHECKING:
    from changeloop.contract.schema import Config


def charge(project: Project, change_id: str, *, failed: bool, seconds: float) -> None:
    spent = _spent(project, change_id)
    now = {"attempts": spent["attempts"] + failed, "seconds": spent["seconds"] + seconds}
    work.note(project, change_id, "spent", spent | now)


def note_tokens(project: Project, change_id: str, total: int) -> None:
    """All that have been imported for the change so far."""
    work.note(project, change_id, "tokens", {"total": total})


def renew(project: Project, change_id: str) -> None:
    work.note(project, change_id, "spent", {"attempts": 0, "seconds": 0, "tokens_before": _tokens(project, change_id)})


def overrun(project: Project, change_id: str, config: "Config") -> str:
    spent = _spent(project, change_id)
    used = (
        (spent["attempts"], config.budget.attempts, "failed proofs"),
        (spent["seconds"], config.budget.check_seconds, "seconds of checks"),
        (_tokens(project, change_id) - spent["tokens_before"], config.budget.tokens, "tokens"),
    )
    return ", ".join(
        f"{amount:,.0f} of {limit:,.0f} {what}" for amount, limit, what in used if limit and amount >= limit
    )


def _spent(project: Project, change_id: str) -> Json:
    return work.recall(project, change_id, "spent") or {"attempts": 0, "seconds": 0, "tokens_before": 0}


def _tokens(project: Project, change_id: str) -> int:
    return int(work.recall(project, change_id, "tokens").get("total", 0))
