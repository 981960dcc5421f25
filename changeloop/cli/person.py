"""Asking a person. Consent is never inferred: it is typed at a terminal, or given with `--yes` and recorded as such."""

import os
import sys
from collections.abc import Callable, Iterable

from changeloop.change.decisions import reaches
from changeloop.cli import text
from changeloop.cli.invocation import Invocation
from changeloop.contract.schema import Level
from changeloop.driving import processes
from changeloop.errors import Refusal
from changeloop.git import refs
from changeloop.proof.findings import Decision

_AGENT_MARKS = (
    *("CLAUDE_CODE_CHILD_SESSION", "CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_CI"),
    *("CURSOR_AGENT", "GEMINI_CLI", "ANTIGRAVITY_AGENT"),
)
# An IDE's extension sets this one in people's terminals too, so it only rules out `--yes`.
_DOUBTFUL_MARK = "CLAUDECODE"


def is_at_terminal() -> bool:
    if sys.stdin is None or any(map(os.environ.get, (*_AGENT_MARKS, processes.MARK))):
        return False
    return sys.stdin.isatty() and sys.stderr.isatty()


def present(run: Invocation, command: str, *, yes: bool, least: Level = "unattended") -> Decision:
    """Who is there to decide, and at what level. Refuses if that is nobody, or less than the policy demands."""
    processes.refuse_if_driven(run.project, command)
    fix = "A person runs `{command}` at their own terminal."
    marks = (*_AGENT_MARKS, _DOUBTFUL_MARK) if yes else _AGENT_MARKS
    if mark := next(filter(os.environ.get, marks), None):
        message = f"This is a person's decision, and ${mark} shows an agent host."
        raise Refusal("needs-person", message, fix, command=command)
    if yes and not reaches("unattended", least):
        message = f"The policy asks for the level `{least}` here, and `--yes` is only `unattended`."
        raise Refusal("level-too-low", message, fix, command=command)
    if not yes and not is_at_terminal():
        if reaches("unattended", least):
            fix += " Their own script may add `--yes`."
        message = "This is a person's decision, and there is no terminal to ask at."
        raise Refusal("needs-person", message, fix, command=command)
    return Decision(refs.identity(run.project.git), "unattended" if yes else "terminal")


def confirm(person: Decision, question: str, screen: Callable[[], Iterable[str]]) -> None:
    """At a terminal, show what is being decided and ask."""
    if person.level != "unattended":
        show(screen())
        if ask(f"{question} [y/N]").lower() not in ("y", "yes"):
            raise declined()


def show(lines: Iterable[str]) -> None:
    text.emit(lines, sys.stderr)


def ask(prompt: str) -> str:
    sys.stderr.write(f"{text.harmless(prompt)} ")
    sys.stderr.flush()
    return sys.stdin.buffer.readline().decode(errors="replace").strip()


def declined() -> Refusal:
    return Refusal("declined", "Nothing was decided.", "Run it again when you are ready.")
