"""The message of a commit that cl puts on a target, in the project's own form."""

import re
import textwrap
from collections.abc import Iterator

from changeloop.change import checkouts
from changeloop.change.answers import ChangeStatus
from changeloop.change.position import Position
from changeloop.contract import kinds, patterns
from changeloop.contract.schema import Config
from changeloop.git import hooks, refs
from changeloop.git.process import Git
from changeloop.store import ledger
from changeloop.store.project import Project

CHANGE_TRAILER = "Changeloop-Change"

_WIDTH = 100  # commitlint's limit for a line of the body
_TYPES = ("feat", "fix", "docs", "style", "refactor", "perf", "test", "build", "ci", "chore", "revert")
_FIX = (
    'Give the subject with `-m "..."`. For Conventional Commits, set `land: {subject: "{type}: {title}"}` '
    "in changeloop.yaml once."
)


def of_landing(position: Position, status: ChangeStatus, given: str | None) -> str:
    opening = given or f"{subject(position.policy, status.change, _type_of(position))}\n\n{_wrapped(status.why)}"
    return f"{opening.strip()}\n\n" + "\n".join(_wrapped(" ".join(line.split())) for line in _evidence_lines(status))


def of_undo(policy: Config, change_id: str, landed: str) -> str:
    is_typed = "{type}" in policy.land.subject
    opening = subject(policy, change_id, "revert", is_fixed=True) if is_typed else f'Undo "{title_of(change_id)}"'
    return f"{opening}\n\nThis takes back {landed}."


def subject(policy: Config, change_id: str, kind: str, *, is_fixed: bool = False) -> str:
    """An id that starts with a type, as `fix-stray-spaces` does, has its way."""
    first, _, rest = change_id.partition("-")
    words = change_id
    if first in _TYPES and rest and "{type}" in policy.land.subject:
        kind, words = kind if is_fixed else first, rest
    values = {"type": kind, "title": words.replace("-", " "), "Title": title_of(words), "id": change_id}
    return re.sub(r"\{(\w+)\}", lambda use: values[use[1]], policy.land.subject)


def finished(project: Project, target: str, message: str, change_id: str, head: ledger.Head) -> str:
    """With cl's trailers, and as the target's `commit-msg` hook leaves it. The change's own hooks have no say."""
    trailers = f"{CHANGE_TRAILER}: {change_id}\n{ledger.TRAILER}: {head}\n"
    whole = refs.without_controls(f"{message.strip()}\n\n{trailers}")
    approved = hooks.approved_message(git_of(project, target), whole, _FIX).strip() + "\n"
    return approved if set(trailers.splitlines()) <= set(approved.splitlines()) else f"{approved}\n{trailers}"


def git_of(project: Project, target: str) -> Git:
    """Where the user would commit on the target."""
    checkout = checkouts.with_branch(project, target)
    return Git(checkout) if checkout and checkout.is_dir() else project.git


def title_of(change_id: str) -> str:
    return change_id.replace("-", " ").capitalize()


def _type_of(position: Position) -> str:
    code = kinds.not_prose(position.work)
    if any(claim.kind == "new" for claim in position.contract.claims):
        return "feat" if position.contract.has_deltas else "fix"
    if not code:
        return "docs"
    if len(kinds.test_files(position.policy.tests, code)) == len(code):
        return "test"
    return "build" if len(patterns.select(kinds.DEPENDENCY_MANIFESTS, code)) == len(code) else "refactor"


def _wrapped(text: str) -> str:
    lines = text.split("\n")
    fill = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False).fill
    return "\n".join(line if len(line) <= _WIDTH else fill(line) for line in lines)


def _evidence_lines(status: ChangeStatus) -> Iterator[str]:
    for claim in status.claims:
        if claim.status == "pass":
            yield f"{'Judged by a person' if claim.check == kinds.HUMAN else 'Proven'}: {claim.says}"
    for _, name, waiver in status.waivers():
        yield f"Waived: {name} ({waiver.reason})"
    yield f"Accepted {status.acceptance}."
