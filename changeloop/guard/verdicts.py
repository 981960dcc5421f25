"""The guard's rules: the verdict of each, its reason, and the safe way."""

from typing import NamedTuple

from changeloop.guard.effects import shown

ALLOW, ASK, DENY = "allow", "ask", "deny"


class Verdict(NamedTuple):
    verdict: str
    rule: str = ""
    reason: str = ""
    fix: str = ""

    @property
    def message(self) -> str:
        return f"{self.reason} {self.fix}".strip()

    def without_asking(self) -> "Verdict":
        """For a host that cannot ask."""
        fix = "This host cannot ask the person, so ask them to run it."
        return self._replace(verdict=DENY, fix=f"{self.fix} {fix}".strip()) if self.verdict == ASK else self


SILENCE = Verdict(ALLOW)

_PERSON = "Tell the person what is needed, and let them do it."
_STOP = "Stop, and tell the person the command that `cl status` gives."
_SIMPLIFY = "Try again in a simpler form. If that fails, ask the person to run `cl doctor`."
_SPELL_OUT = "Write it out in full, so that it can be judged."
_LIFT = "A person lifts that with `cl freeze --lift`."
_READ_FIRST = "Save it in the sandbox and read it, or use a package manager."
_LEAVE_TO_PROGRAM = "Let the program that needs them load them, or ask the person."
_ADD_A_COMMIT = "Add a commit and push without force, or ask the person."
_USE_COMMANDS = "Use git's and cl's commands. `cl change abandon` gives up a change."
_OPEN_CHANGE = 'Run `cl change new ID --why "..."`, and work in its sandbox.'
_GET_APPROVAL = "Write the contract, then ask the person to run `cl approve`."
_CHECK_QUOTES = "Check its quotes, or split it into simpler commands."

# Where several rules of one verdict apply, the first here is the one to explain.
RULES = {
    "unreadable": (DENY, "The guard cannot judge this: {}.", _SIMPLIFY),
    "too-large": (DENY, "The command cannot be judged: {}.", "Split it into simpler commands."),
    "frozen": (DENY, "The project is frozen, so only reading is allowed. The reason: {}.", _LIFT),
    "decision": (DENY, "`{}` is a person's decision.", _STOP),
    "land": (DENY, "`{}` moves the target, which is for a person to do.", _STOP),
    "remote-code": (DENY, "This feeds a download to {}.", _READ_FIRST),
    "credentials": (DENY, "`{}` contains or prints credentials.", _LEAVE_TO_PROGRAM),
    "force-push": (DENY, "`{}` overwrites or deletes shared history.", _ADD_A_COMMIT),
    "receipts": (DENY, "`{}` touches receipts, which only cl writes.", "Run `cl prove` for fresh ones."),
    "state": (DENY, "`{}` touches git's or cl's own state.", _USE_COMMANDS),
    "hooks": (DENY, "`{}` touches the agent's hooks or their settings.", _PERSON),
    "target": (DENY, "This moves or deletes {}, which only `cl land` may.", "Work on the change's own branch."),
    "wreck": (DENY, "`{}` would stop or damage this machine.", _PERSON),
    "protected": (DENY, "changeloop.yaml protects {}.", _PERSON),
    "outside": (DENY, "{} is outside the sandbox.", "Write and delete only in {place} or the temporary folder."),
    "needs-change": (DENY, "{} is in the main checkout, and this project takes edits only in a change.", _OPEN_CHANGE),
    "unapproved": (DENY, "{} is code, and the contract is not approved yet.", _GET_APPROVAL),
    "outward": (ASK, "`{}` has an effect beyond this machine.", ""),
    "open-mode": (ASK, "`{}` lets every user write.", "A mode such as 755 or 644 usually does."),
    "unknown-target": (ASK, "The path {} cannot be known before the command runs.", _SPELL_OUT),
    "unknown-command": (ASK, "What `{}` would run cannot be known beforehand.", _SPELL_OUT),
    "unparsed": (ASK, "The guard cannot read all of `{}` as bash.", _CHECK_QUOTES),
    "shared-temporary": (ASK, "{} takes in other programs' temporary files.", "Name the files that you made."),
    "starts-agent": (ASK, "`{}` starts another agent, whose steps this guard may not see.", ""),
    "history": (ASK, "`{}` rewrites branches that other worktrees share.", ""),
    "take": (ASK, "`{}` moves the person's uncommitted work out of their checkout.", ""),
    "machine": (ASK, "`{}` changes more than the sandbox.", ""),
    "root": (ASK, "`{}` runs with another user's rights.", ""),
    "supervised": (ASK, "The project is supervised, and `{}` does more than read.", ""),
}


def by_rule(rule: str, subject: str, place: str = "") -> Verdict:
    verdict, reason, fix = RULES[rule]
    return Verdict(verdict, rule, reason.format(shown(subject)), fix.format(place=place))


def gravest(verdicts: list[Verdict]) -> Verdict:
    ranks = {rule: rank for rank, rule in enumerate(RULES)}
    return min(verdicts, key=lambda found: (found.verdict != DENY, ranks.get(found.rule, -1)), default=SILENCE)
