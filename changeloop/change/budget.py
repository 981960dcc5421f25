"""What a change has spent. A spent budget hands the next step to a person, and never drops a check."""

from typing import NamedTuple

from changeloop.change import runs
from changeloop.change.answers import Attempt
from changeloop.contract.schema import Config
from changeloop.store import work
from changeloop.store.project import Project

# These hold for `cl run` alone, where the config sets none.
DEFAULT_ATTEMPTS = 10
DEFAULT_MINUTES = 120


class _Spent(NamedTuple):
    attempts: int = 0  # failed proofs outside `cl run`
    seconds: float = 0
    tokens_before: int = 0
    cost_before: float = 0
    attempts_before: int = 0  # of `cl run`
    renewals: int = 0


class _Usage(NamedTuple):
    total: int = 0
    cost: float = 0


class _Stop(NamedTuple):
    why: str = ""
    snapshot: str = ""


def charge(project: Project, change_id: str, *, failed: bool, seconds: float) -> None:
    spent = _spent(project, change_id)
    spent = spent._replace(attempts=spent.attempts + failed, seconds=spent.seconds + seconds)
    work.note(project, change_id, "spent", spent)


def note_usage(project: Project, change_id: str, tokens: int, cost: float) -> None:
    """Note the total of all that has been imported for the change so far."""
    work.note(project, change_id, "tokens", _Usage(tokens, cost))


def renew(project: Project, change_id: str) -> None:
    used = work.recall_as(_Usage, project, change_id, "tokens")
    ended = [attempt for attempt in runs.as_they_stand(project, change_id) if attempt.ending]
    work.note(project, change_id, "spent", _Spent(0, 0, *used, len(ended), renewals(project, change_id) + 1))
    lift_stop(project, change_id)


def renewals(project: Project, change_id: str) -> int:
    return _spent(project, change_id).renewals


def overrun(project: Project, change_id: str, config: Config) -> str:
    """The limits that are reached, in words."""
    limits, spent = config.budget, _spent(project, change_id)
    used = work.recall_as(_Usage, project, change_id, "tokens")
    driven = runs.as_they_stand(project, change_id)[spent.attempts_before :]
    failed = sum(map(_has_failed, driven))
    attempts = (spent.attempts + failed, limits.attempts, ",.0f", "attempts" if driven else "failed proofs")
    if not limits.attempts:
        attempts = (failed, DEFAULT_ATTEMPTS, ",.0f", "attempts")
    amounts = (
        attempts,
        (_seconds(driven) / 60, limits.minutes or DEFAULT_MINUTES, ",.4g", "minutes"),
        (spent.seconds, limits.check_seconds, ",.0f", "seconds of checks"),
        (used.total - spent.tokens_before, limits.tokens, ",.0f", "tokens"),
        (round(used.cost - spent.cost_before, 6), limits.cost, ",.2f", "dollars"),
    )
    return ", ".join(
        f"{amount:{form}} of {limit:{form}} {what}"
        for amount, limit, form, what in amounts
        if limit and amount >= limit
    )


def seconds_left(project: Project, change_id: str, config: Config) -> float:
    driven = runs.attempts_of(project, change_id)[_spent(project, change_id).attempts_before :]
    return max(0, 60 * (config.budget.minutes or DEFAULT_MINUTES) - _seconds(driven))


def dollars_left(project: Project, change_id: str, config: Config) -> float | None:
    used = work.recall_as(_Usage, project, change_id, "tokens").cost - _spent(project, change_id).cost_before
    return config.budget.cost and config.budget.cost - used


def stop(project: Project, change_id: str, why: str, snapshot: str) -> None:
    """`cl run` gives up with some budget left. That stands until the files change, or a person has it go on."""
    work.note(project, change_id, "stop", _Stop(why, snapshot))


def why_stopped(project: Project, change_id: str, snapshot: str) -> str:
    noted = work.recall_as(_Stop, project, change_id, "stop")
    return noted.why if noted.snapshot == snapshot else ""


def lift_stop(project: Project, change_id: str) -> None:
    (work.folder(project, change_id) / "stop.json").unlink(missing_ok=True)


def _has_failed(attempt: Attempt) -> bool:
    """Asking costs no attempt, nor does being interrupted. Until its proof has run, an attempt has not failed."""
    if attempt.ending in ("asked", "interrupted"):
        return False
    return attempt.ending == "lost" or attempt.state in ("draft", "building", "stale")


def _seconds(attempts: list[Attempt]) -> float:
    return sum(attempt.seconds + attempt.waited for attempt in attempts)


def _spent(project: Project, change_id: str) -> _Spent:
    return work.recall_as(_Spent, project, change_id, "spent")
