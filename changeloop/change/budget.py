"""What a change has spent. A spent budget hands the next step to a person, and never drops a check."""

from typing import NamedTuple

from changeloop.contract.schema import Config
from changeloop.store import work
from changeloop.store.project import Project


class _Spent(NamedTuple):
    attempts: int = 0
    seconds: float = 0
    tokens_before: int = 0


def charge(project: Project, change_id: str, *, failed: bool, seconds: float) -> None:
    spent = work.recall_as(_Spent, project, change_id, "spent")
    spent = spent._replace(attempts=spent.attempts + failed, seconds=spent.seconds + seconds)
    work.note(project, change_id, "spent", spent)


def note_tokens(project: Project, change_id: str, total: int) -> None:
    """Note the total of the tokens that have been imported for the change so far."""
    work.note(project, change_id, "tokens", {"total": total})


def renew(project: Project, change_id: str) -> None:
    work.note(project, change_id, "spent", _Spent(tokens_before=_tokens(project, change_id)))


def overrun(project: Project, change_id: str, config: Config) -> str:
    spent = work.recall_as(_Spent, project, change_id, "spent")
    used = (
        (spent.attempts, config.budget.attempts, "failed proofs"),
        (spent.seconds, config.budget.check_seconds, "seconds of checks"),
        (_tokens(project, change_id) - spent.tokens_before, config.budget.tokens, "tokens"),
    )
    reached = [f"{amount:,.0f} of {limit:,.0f} {what}" for amount, limit, what in used if limit and amount >= limit]
    return ", ".join(reached)


def _tokens(project: Project, change_id: str) -> int:
    return int(work.recall(project, change_id, "tokens").get("total", 0))
