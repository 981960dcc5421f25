"""What follows an attempt that did not end in a proof: a pause, a new plan, the next agent, or a stop."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from changeloop.change.answers import Attempt, ChangeStatus
from changeloop.driving.agent import Agent
from changeloop.proof.verdict import FAILING
from changeloop.store import records

Remedy = Literal["none", "retry", "replan", "take-over"]

_MISHAPS_IN_A_ROW = 3
_LONGEST_PAUSE_SECONDS = 900
_CANNOT_START = (126, 127)


class Turn(NamedTuple):
    agent: Agent
    remedy: Remedy = "none"
    pause: float = 0


class Stop(NamedTuple):
    why: str


class Escalation:
    def __init__(self, agents: Sequence[Agent], backoff: float) -> None:
        self._agents = list(agents)
        self._backoff = backoff
        self._seen: set[str] = set()
        self._stalls = self._crashes = self._mishaps = 0

    def first(self) -> Turn:
        return Turn(self._agents[0])

    def after(self, attempt: Attempt, status: ChangeStatus) -> Turn | Stop:
        marks = _marks_of(status)
        if attempt.ending in ("crashed", "rate-limited"):
            return self._after_a_mishap(attempt)
        has_progressed = self._seen.isdisjoint(marks)
        self._seen |= marks
        self._crashes = self._mishaps = 0
        if has_progressed:
            self._stalls = 0
            return self.first()
        self._stalls += 1
        if self._stalls == 1:
            return Turn(self._agents[0], "replan")
        return self._next_agent("The agent makes no progress, even with a new plan.")

    def _after_a_mishap(self, attempt: Attempt) -> Turn | Stop:
        """With no other agent to turn to, a rate limit is waited out for as long as the budget lasts."""
        if attempt.exit_code in _CANNOT_START:
            return self._next_agent(f"The agent's command cannot be run: it ended with code {attempt.exit_code}.")
        self._mishaps += 1
        self._crashes += attempt.ending == "crashed"
        if self._crashes >= _MISHAPS_IN_A_ROW or (self._mishaps >= _MISHAPS_IN_A_ROW and self._agents[1:]):
            return self._next_agent(f"The agent has crashed {self._crashes} times in a row.")
        pause = self._backoff * 3 ** min(self._mishaps - 1, 20)
        return Turn(self._agents[0], "retry", min(pause, max(self._backoff, _LONGEST_PAUSE_SECONDS)))

    def _next_agent(self, why: str) -> Turn | Stop:
        if len(self._agents) == 1:
            return Stop(why)
        del self._agents[0]
        self._stalls = self._crashes = self._mishaps = 0
        return Turn(self._agents[0], "take-over")


def _marks_of(status: ChangeStatus) -> set[str]:
    """An attempt has made no progress if an earlier one left the same files, or ended in the same failure."""
    blockers = [finding.id for finding in status.findings if finding.blocking]
    failure: list[object] = [blockers, [problem.message for problem in status.problems]]
    failure += ((claim.id, claim.status) for claim in status.claims if claim.status in FAILING)
    for check in status.checks:
        if check.status in FAILING:
            tests = sorted(each.test for each in check.failures or ())
            # Times, ports and line numbers differ from run to run.
            log = "" if tests else re.sub(r"\d+", "", check.log_tail or "")
            failure.append((check.name, check.status, check.counts, tests, len(check.remarks or ()), log))
    return {records.digest(failure), records.digest(status.snapshot, blockers)}
