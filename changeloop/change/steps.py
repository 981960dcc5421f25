"""The next step from any stop: whose it is, why, and the exact command."""

from shlex import quote

from changeloop.change import attempts, comments, questions
from changeloop.change.answers import Option, Question, Step
from changeloop.change.evaluation import Evaluation
from changeloop.change.record import Delivery
from changeloop.errors import Refusal
from changeloop.proof.verdict import FAILING


def for_person(why: str, *options: tuple[str, str]) -> Step:
    """Each option is a label and a command. The first is the recommended one."""
    return Step("human", why, options[0][1], [Option(*option) for option in options])


FINISH_LANDING = for_person(
    "A Land is under way or was cut short.",
    ("Finish it", "cl land --resume"),
    ("Put everything back as it was", "cl land --abort"),
)


def after(refusal: Refusal) -> Step | None:
    if refusal.command == FINISH_LANDING.command:
        return FINISH_LANDING
    if refusal.command.startswith(("cl change", "cl prove", "cl status")):
        return Step("agent", refusal.fix, refusal.command)
    return for_person(refusal.fix, ("Do that", refusal.command)) if refusal.command else None


def await_merge(name: str, delivery: Delivery) -> Step:
    why = f"It waits in {delivery.url or delivery.branch} on {delivery.remote}. Have it merged there."
    return for_person(why, ("Look again, and bring the branch up to date", f"cl deliver {name}"))


def next_step(evaluation: Evaluation) -> Step:
    if waiting := questions.unanswered(evaluation.decisions):
        return _answer(evaluation.id, waiting[0])
    early = _before_the_proof(evaluation)
    if early and early.owner == "human":
        return early
    return _halted(evaluation) or early or _towards_the_proof(evaluation) or _after_the_proof(evaluation)


def is_done(evaluation: Evaluation) -> bool:
    """Whether the work is proven, or would be with a person's approval."""
    return evaluation.proof.is_complete and not _trouble(evaluation)


def _answer(name: str, question: Question) -> Step:
    options = []
    for option in question.options:
        end_of_flags = "-- " if option.startswith("-") else ""
        options.append((option, f"cl answer {name} {end_of_flags}{quote(option)}"))
    return for_person(
        f"The agent asks: {question.text}", *options, ("Answer in your own words", f'cl answer {name} "..."')
    )


def _halted(evaluation: Evaluation) -> Step | None:
    name = evaluation.id
    if not (evaluation.over_budget or evaluation.stopped) or is_done(evaluation):
        return None
    advise = ("Tell the agent what to try, with a new budget", _reject(name))
    others = [("Give the change up", f"cl change abandon {name}"), ("Prove it yourself", f"cl prove {name}")]
    if evaluation.over_budget:
        again = ("Let an agent go on, with a new budget", f"cl run {name} --renew")
        return for_person(f"Its budget is spent: {evaluation.over_budget}.", advise, again, *others)
    return for_person(evaluation.stopped, advise, ("Try again, or with another agent", f"cl run {name}"), *others)


def _before_the_proof(evaluation: Evaluation) -> Step | None:
    name = evaluation.id
    if evaluation.blockers("sync-conflict"):
        return Step("agent", "Resolve the conflicts, then conclude the sync.", f"cl change sync {name}")
    if evaluation.blockers("parent-abandoned"):
        command = f"cl change sync {name} --target {quote(evaluation.position.change.target)}"
        return Step("agent", "Its parent was abandoned. Move its own work onto the target.", command)
    if evaluation.problems:
        why = f"Do the work in the sandbox, and complete the contract: {evaluation.problems[0].place}."
        return Step("agent", why, f"cl prove {name}")
    if evaluation.blockers("contract-edited"):
        return Step("agent", "The approved contract was edited. Say why.", f'cl change amend {name} --why "..."')
    if finding := next((finding for finding in evaluation.blockers() if finding.for_person), None):
        waive = f'cl waive {name} {quote(finding.for_person)} --reason "..."'
        return for_person(finding.message, ("Let it stand", waive), ("Send it back", _reject(name)))
    return None


def _towards_the_proof(evaluation: Evaluation) -> Step | None:
    name, trouble = evaluation.id, _trouble(evaluation)
    if not trouble:
        why = "Some of the proof has not run on the files as they are now."
        return None if evaluation.proof.is_complete else Step("agent", why, f"cl prove {name}")
    if evaluation.repeats >= attempts.PERSON_AT:
        return _stuck(evaluation, trouble[0])
    if evaluation.position.policy_moved and any(check.status in FAILING for check in evaluation.proof.checks):
        return Step("agent", "The target's checks have changed, and may need its newer code.", f"cl change sync {name}")
    if trouble[0].startswith(f"{comments.OPEN}:"):
        number = evaluation.blockers(comments.OPEN)[0].subject
        return Step(
            "agent", "Act on each comment, reply to it, and prove again.", f'cl comment reply {name} {number} "..."'
        )
    again = " Try another approach." if evaluation.repeats >= attempts.NEW_APPROACH_AT else ""
    return Step("agent", f"{trouble[1]}{again}", f"cl prove {name}")


def _after_the_proof(evaluation: Evaluation) -> Step:
    name = evaluation.id
    back = ("Send it back", _reject(name))
    if evaluation.blockers("approval-needed"):
        both = ("Read the result too, and approve and accept with one answer", f"cl accept {name}")
        return for_person("At high risk the contract needs approval.", ("Approve it", f"cl approve {name}"), both, back)
    if not evaluation.acceptance:
        return for_person("It is proven, and waits for a person.", ("Read it and accept", f"cl accept {name}"), back)
    if evaluation.position.change.delivery:
        return for_person("It is accepted, and its pull request is behind.", ("Update it", f"cl deliver {name}"))
    if parent := evaluation.awaited:
        return for_person(f"It is accepted, and lands after {parent}.", ("Land the stack in order", "cl land --all"))
    if evaluation.acceptance.level == "none":
        return Step("agent", "It is proven, and accepted by policy.", f"cl land {name}")
    return for_person("It is accepted.", ("Land it", f"cl land {name}"))


def _reject(name: str) -> str:
    return f'cl reject {name} --reason "..."'


def _trouble(evaluation: Evaluation) -> tuple[str, str] | None:
    """The name of the first thing that the agent must fix, and what to do."""
    for check in evaluation.proof.checks:
        if check.status in FAILING:
            if check.also_on_base:
                ask = "list those tests under its `known_failures`" if check.red_on_base else "waive it"
                return check.name, f"{check.name} fails on the base too. Fix that, or ask a person to {ask}."
            return check.name, f"Fix what keeps {check.name} from passing, then prove again."
    for verdict in evaluation.proof.claims:
        if verdict.status in FAILING:
            return verdict.claim.id, f"Fix the evidence for the claim {verdict.claim.id}, then prove again."
    for finding in evaluation.blockers():
        if finding.code != "approval-needed":
            return finding.id, f"Fix what {finding.code} names, then prove again."
    return None


def _stuck(evaluation: Evaluation, thing: str) -> Step:
    name = evaluation.id
    waive = ("Let it land without this", f'cl waive {name} {quote(thing)} --reason "..."')
    give_up = ("Give the change up", f"cl change abandon {name}")
    why = f"The same failure has come {evaluation.repeats} times in a row."
    return for_person(why, ("Tell the agent what to try", _reject(name)), waive, give_up)
