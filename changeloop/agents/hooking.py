"""Answering one event of a host."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from changeloop.agents.events import START, STOP, TOOL, Event, Unreadable
from changeloop.agents.hosts import HOSTS, Host
from changeloop.agents.surroundings import Surroundings, surroundings_of
from changeloop.errors import Refusal
from changeloop.guard import policy
from changeloop.guard.effects import DELETE, WRITE, Effect
from changeloop.guard.verdicts import ALLOW, Verdict, by_rule
from changeloop.store import ledger
from changeloop.store.records import Json

LARGEST_EVENT = 32 * 2**20
_SECONDS = 8
_KEPT_CHARACTERS = 300


def answer(name: str, content: bytes, moment: str | None) -> Json | None:
    """Whatever goes wrong, a tool call is denied. A stop is not, or the agent could never end its turn."""
    host = HOSTS[name]
    try:
        data = _parsed(content)
        if name == "claude" and "cursor_version" in data:  # Cursor runs Claude Code's hooks too
            name, host = "cursor", HOSTS["cursor"]
        event = host.read(data, moment)
        moment = event.moment
        return host.on_tool(_on_tool(name, event)) if moment == TOOL else _on_session(host, event)
    except Exception as error:
        if moment not in (TOOL, None):
            return host.silence()
        cause = str(error).rstrip(".") if isinstance(error, Unreadable | Refusal) else repr(error)
        verdict = by_rule("unreadable", cause)
        with suppress(Exception):
            _record(surroundings_of(os.getcwd()), name, verdict, "")
        return host.on_tool(verdict)


def _parsed(content: bytes) -> Json:
    if len(content) > LARGEST_EVENT:
        raise Unreadable(f"the event is larger than {LARGEST_EVENT // 2**20} MiB")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        raise Unreadable("the event is not JSON") from None
    if not isinstance(data, dict):
        raise Unreadable("the event is not a JSON object")
    return data


def _on_tool(host: str, event: Event) -> Verdict:
    around = surroundings_of(event.command_folder, event.workspaces or [event.folder])
    situation = around.situation._replace(host_folders=event.host_folders)
    command = event.command
    with _deadline():
        effects = event.effects() if command is None else policy.effects_of(command, situation)
        verdict = policy.judge(effects, situation)
    verdict = verdict if event.can_ask else verdict.without_asking()
    with suppress(OSError, Refusal):  # the verdict stands even where it cannot be noted
        if verdict.verdict == ALLOW:
            _note_work(around, event.session, effects)
        else:
            _record(around, host, verdict, command or " ".join([event.tool, *(effect.subject for effect in effects)]))
    return verdict


@contextmanager
def _deadline() -> Iterator[None]:
    """Most hosts let a call through when its hook times out, so the hook gives up first."""

    def give_up(number: int, frame: object) -> None:
        raise Unreadable(f"judging it takes more than {_SECONDS} seconds")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


def _on_session(host: Host, event: Event) -> Json | None:
    if event.moment not in (START, STOP):
        return host.silence()
    from changeloop.agents import briefing

    project, situation, _ = surroundings_of(event.folder, event.workspaces)
    if project and event.moment == START:
        return host.on_start(briefing.at_start(project, situation))
    reason = briefing.at_stop(project, situation, event.session) if project else None
    return host.on_stop(reason) if reason else host.silence()


def _record(around: Surroundings, host: str, verdict: Verdict, command: str) -> None:
    from changeloop.store.redaction import Redactor

    if around.project:
        # Redacted before it is shortened, because half a secret is not recognised.
        redactor = Redactor(around.policy.get("redact", ()), around.policy.get("env", ()))
        kept = redactor(command[: 20 * _KEPT_CHARACTERS])
        kept = kept if len(kept) <= _KEPT_CHARACTERS else kept[:_KEPT_CHARACTERS] + "…"
        change = around.situation.own.change if around.situation.own else None
        ledger.append(
            around.project, "guard", change, verdict=verdict.verdict, rule=verdict.rule, host=host, command=kept
        )


def _note_work(around: Surroundings, session: str, effects: list[Effect]) -> None:
    written = (os.path.normpath(effect.subject) for effect in effects if effect.kind in (WRITE, DELETE))
    if around.project and (sandbox := next(filter(None, map(around.situation.sandbox_at, written)), None)):
        from changeloop.agents import authors

        authors.note(around.project, sandbox.change, session)
