"""The next step from any stop: whose it is, why, and the exact command."""

import re
from collections.abc import Sequence
from shlex import quote

from changeloop.change import attempts
from changeloop.change.assessment import Assessment
from changeloop.proof.verdict import FAILING
from changeloop.store.records import Json


def step(owner: str, why: str, command: str, others: Sequence[tuple[str, str]] = (), first: str = "") -> Json:
    """`first` tells what the command does, and `others` are the further options of a person's choice."""
    options = [{"label": label, "command": option} for label, option in ((first, command), *others)]
    return {"owner": owner, "why": why, "command": command} | ({"options": options} if owner == "human" else {})


def from_fix(fix: str) -> Json | None:
    """The step that a refusal's fix names, if it names a command."""
    command = re.search(r"`((?:cl|git) [^`]+)`", fix)
    is_agents = command and command[1].startswith(("cl change", "cl prove", "cl status"))
    return step("agent" if is_agents else "human", fix, command[1], first="Do that") if command else None


def finish_landing() -> Json:
    others = [("Put everything back as it was", "cl land --abort")]
    return step("human", "A Land is under way or was cut short.", "cl land --resume", others, "Finish it")


def await_merge(name: str, delivery: Json) -> Json:
    why = f"It waits in {delivery['url'] or delivery['branch']} on {delivery['remote']}. Have it merged there."
    return step("human", why, f"cl deliver {name}", first="Look again, and bring the branch up to date")


def conclude_sync(name: str) -> Json:
    return step("agent", "Resolve the conflicts, then conclude the sync.", f"cl change sync {name}")


def next_step(assessment: Assessment) -> Json:
    return _before_the_proof(assessment) or _towards_the_proof(assessment) or _after_the_proof(assessment)


def _before_the_proof(assessment: Assessment) -> Json | None:
    name = assessment.id
    if assessment.blockers("sync-conflict"):
        return conclude_sync(name)
    if assessment.problems:
        why = f"Do the work in the sandbox, and complete the contract: {assessment.problems[0].place}."
        return step("agent", why, f"cl prove {name}")
    if assessment.blockers("contract-edited"):
        return step("agent", "The approved contract was edited. Say why.", f'cl change amend {name} --why "..."')
    if finding := next((finding for finding in assessment.blockers() if finding.for_person), None):
        waive = f'cl waive {name} {quote(finding.for_person)} --reason "..."'
        return step("human", finding.message, waive, [("Send it back", _reject(name))], "Let it stand")
    return None


def _towards_the_proof(assessment: Assessment) -> Json | None:
    name, trouble = assessment.id, _trouble(assessment)
    if assessment.over_budget and (trouble or not assessment.proof.is_complete):
        others = [("Give the change up", f"cl change abandon {name}"), ("Prove it yourself", f"cl prove {name}")]
        why = f"Its budget is spent: {assessment.over_budget}."
        return step("human", why, _reject(name), others, "Tell the agent what to try, with a new budget")
    if not trouble:
        why = "Some of the proof has not run on the files as they are now."
        return None if assessment.proof.is_complete else step("agent", why, f"cl prove {name}")
    if assessment.repeats >= attempts.PERSON_AT:
        return _stuck(assessment, trouble[0])
    if assessment.position.policy_moved and any(check.status in FAILING for check in assessment.proof.checks):
        return step("agent", "The target's checks have changed, and may need its newer code.", f"cl change sync {name}")
    again = " Try another approach." if assessment.repeats >= attempts.NEW_APPROACH_AT else ""
    return step("agent", f"{trouble[1]}{again}", f"cl prove {name}")


def _after_the_proof(assessment: Assessment) -> Json:
    name = assessment.id
    back = [("Send it back", _reject(name))]
    if assessment.blockers("approval-needed"):
        return step("human", "At high risk the contract needs approval.", f"cl approve {name}", back, "Approve it")
    if not assessment.acceptance:
        return step("human", "It is proven, and waits for a person.", f"cl accept {name}", back, "Read it and accept")
    if assessment.position.change.delivery:
        return step("human", "It is accepted, and its pull request is behind.", f"cl deliver {name}", first="Update it")
    if assessment.acceptance["level"] == "none":
        return step("agent", "It is proven, and accepted by policy.", f"cl land {name}")
    return step("human", "It is accepted.", f"cl land {name}", first="Land it")


def _reject(name: str) -> str:
    return f'cl reject {name} --reason "..."'


def _trouble(assessment: Assessment) -> tuple[str, str] | None:
    """The name of the first thing that the agent must mend, and what to do."""
    for check in assessment.proof.checks:
        if check.status in FAILING:
            if check.also_on_base:
                return check.name, f"{check.name} fails on the base too. Mend that, or ask a person to waive it."
            return check.name, f"Mend what keeps {check.name} from passing, then prove again."
    for verdict in assessment.proof.claims:
        if verdict.status in FAILING:
            return verdict.claim.id, f"Mend the evidence for the claim {verdict.claim.id}, then prove again."
    for finding in assessment.blockers():
        if finding.code != "approval-needed":
            return finding.id, f"Mend what {finding.code} names, then prove again."
    return None


def _stuck(assessment: Assessment, thing: str) -> Json:
    name = assessment.id
    others = [
        ("Let it land without this", f'cl waive {name} {quote(thing)} --reason "..."'),
        ("Give the change up", f"cl change abandon {name}"),
    ]
    why = f"The same failure has come {assessment.repeats} times in a row."
    return step("human", why, _reject(name), others, "Tell the agent what to try")
