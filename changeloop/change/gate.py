"""The one gate: what stands between a change and the next thing that someone wants to do with it."""

from typing import Literal

from changeloop.change import steps
from changeloop.change.evaluation import Evaluation
from changeloop.errors import Error, Invalid

Stage = Literal["valid", "proven", "accepted"]


def obstacle(evaluation: Evaluation, needed: Stage = "accepted") -> Error | None:
    """Why the change has not reached that stage. Only an accepted change may land."""
    name = evaluation.id
    if evaluation.problems:
        return Invalid.of("invalid-contract", evaluation.problems).error
    if needed == "valid":
        return None
    if not evaluation.proof.passes:
        step = steps.next_step(evaluation)
        return Error("not-proven", f"{name} is not proven.", f"{step.why} Run `{step.command}`.")
    if needed == "accepted" and not evaluation.acceptance:
        message = f"Nobody has accepted {name} as it is now, at the level `{evaluation.least_level}` or above."
        return Error("not-accepted", message, f"A person runs `cl accept {name}`.")
    return None
