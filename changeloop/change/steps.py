"""The next step from any stop: whose it is, why, and the exact command."""

from collections.abc import Sequence

from changeloop.change import attempts
from changeloop.change.assessment import Assessment
from changeloop.proof.verdict import FAILING
from changeloop.store.records import Json


def step(owner: str, why: str, command: str, others: Sequence[tuple[str, str]] = (), first: str = "") -> Json:
    """`first` tells what the command does, and `others` are the further options of a person's choice."""
    options = [{"label": label, "command": option} for label, option in ((first, command), *others)]
    return {"owner": owner, "why": why, "command": command} | ({"options": options} if owner == "human" else {})


def finish_landing() -> Json:
    others = [("Put everything back as it was", "cl land --abort")]
    return step("human", "A Land is under way or was cut short.", "cl land --resume", others, "Finish it")


def next_step(assessment: Assessment) -> Json:
    name = assessment.id
    prove, reject = f"cl prove {name}", ("Send it back", f'cl reject {name} --reason "..."')
    if assessment.blockers("sync-conflict"):
        return step("agent", "Resolve the conflicts, then conclude the sync.", f"cl change sync {name}")
    if assessment.problems:
        first = assessment.problems[0]
        return step("agent", f"The contract is a draft. Mend {first.place}, and do the work in the sandbox.", prove)
    if assessment.blockers("contract-edited"):
        return step("agent", "The approved contract was edited. Say why.", f'cl change amend {name} --why "..."')
    if assessment.blockers("check-edited"):
        others = [("Have the agent take the edit back", reject[1])]
        waive = f'cl waive {name} check-edited --reason "..."'
        return step("human", "The change edits its own checks.", waive, others, "Agree to the edit")
    if trouble := _trouble(assessment):
        if assessment.repeats >= attempts.PERSON_AT:
            return _stuck(assessment, trouble[0])
        if assessment.position.policy_moved and any(check.status in FAILING for check in assessment.proof.checks):
            return step(
                "agent", "The target's checks have changed, and may need its newer code.", f"cl change sync {name}"
            )
        again = " Try another approach." if assessment.repeats >= attempts.NEW_APPROACH_AT else ""
        return step("agent", f"{trouble[1]}{again}", prove)
    if not assessment.proof.is_complete:
        return step("agent", "Some of the proof has not run on the files as they are now.", prove)
    if assessment.blockers("approval-needed"):
        return step("human", "At high risk the contract needs approval.", f"cl approve {name}", [reject], "Approve it")
    if not assessment.acceptance:
        return step(
            "human",
            "It is proven, and waits for a person.",
            f"cl accept {name}",
            [reject],
            "Read the evidence and accept",
        )
    if assessment.acceptance["level"] == "none":
        return step("agent", "It is proven, and accepted by policy.", f"cl land {name}")
    return step("human", "It is accepted.", f"cl land {name}", first="Land it")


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
    from shlex import quote

    name = assessment.id
    others = [
        ("Let it land without this", f'cl waive {name} {quote(thing)} --reason "..."'),
        ("Give the change up", f"cl change abandon {name}"),
    ]
    why = f"The same failure has come {assessment.repeats} times in a row."
    return step("human", why, f'cl reject {name} --reason "..."', others, "Tell the agent what to try")
