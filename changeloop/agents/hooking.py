"""Answering one event of a host."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from changeloop.agents import authors, briefing, firings, reach
from changeloop.agents.events import START, STOP, TOOL, Event, Unreadable
from changeloop.agents.hosts import HOSTS, Message, Reply
from changeloop.agents.policy_note import Policy
from changeloop.agents.surroundings import Surroundings, surroundings_of
from changeloop.contract import config as configs
from changeloop.errors import Refusal
from changeloop.git.discovery import is_bare
from changeloop.guard import policy
from changeloop.guard.effects import DELETE, ENTER, WRITE, Effect
from changeloop.guard.situation import Situation
from changeloop.guard.verdicts import ALLOW, Verdict, by_rule, gravest
from changeloop.sandbox import secrets
from changeloop.store import ledger, redaction
from changeloop.store.project import Project
from changeloop.store.records import Json

LARGEST_EVENT = 32 * 2**20
_SECONDS = 8
_KEPT_CHARACTERS = 300


def answer(host: str, content: bytes, moment: str | None) -> str:
    """What to print, if anything. After an error a tool call is denied. A stop is not, or no turn could end."""
    reply: Reply = None
    try:
        data = _parsed(content)
        if host == "claude" and "cursor_version" in data:  # Cursor runs Claude Code's hooks too
            host = "cursor"
        event = HOSTS[host].read(data, moment)
        moment = event.moment
        reply = _on_tool(host, event) if moment == TOOL else _on_session(host, event)
    except Exception as error:
        if moment in (TOOL, None):
            cause = str(error).rstrip(".") if isinstance(error, Unreadable | Refusal) else repr(error)
            reply = by_rule("unreadable", cause)
            with suppress(Exception):
                _record(surroundings_of(os.getcwd()), host, reply, "")
    encoded = HOSTS[host].encode(reply)
    return "" if encoded is None else json.dumps(encoded) + "\n"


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
    starts = _starting_points(host, event)
    around = surroundings_of(event.command_folder, starts)
    if around.project:
        firings.note(around.project, host, TOOL)
    command = event.command
    with _deadline():
        effects = event.effects() if command is None else policy.effects_of(command, around.situation)
        folders = [event.command_folder] if event.workspaces else starts
        entered = [Effect(ENTER, folder) for folder in folders]
        reached = [reach.Reached(around, effects), *reach.other_projects(around, [*entered, *effects])]
        verdicts = [policy.judge(each.effects, _situation(host, event, each.surroundings)) for each in reached]
    verdict = gravest([each for each in verdicts if each.verdict != ALLOW])
    if verdict.verdict != ALLOW:  # it is recorded in the project whose rule it is
        around = reached[verdicts.index(verdict)].surroundings
    if not event.can_ask:
        verdict = verdict.without_asking()
    with suppress(OSError, Refusal):  # the verdict stands even where it cannot be noted
        if verdict.verdict == ALLOW:
            for each in reached:
                _note_work(each.surroundings, event.session, each.effects)
        else:
            _record(around, host, verdict, command or " ".join([event.tool, *(effect.subject for effect in effects)]))
    return verdict


def _starting_points(host: str, event: Event) -> list[str]:
    """Codex names no workspace, and gives the call's own folder. But a hook starts where the session did."""
    if event.workspaces or host != "codex":
        return event.workspaces or [event.folder]
    try:
        return [event.folder, os.getcwd()]
    except FileNotFoundError:  # the sandbox of a change that has landed
        return [event.folder]


def _situation(host: str, event: Event, around: Surroundings) -> Situation:
    checkout = str(around.project.home) if around.project else around.situation.checkout
    folders = filter(None, HOSTS[host].own_folders(event, checkout))
    return around.situation._replace(host_folders=tuple(os.path.realpath(os.path.expanduser(each)) for each in folders))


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


def _on_session(host: str, event: Event) -> Message | None:
    if event.moment not in (START, STOP):
        return None
    project, situation, _ = surroundings_of(event.folder, event.workspaces)
    if not project:
        return None
    firings.note(project, host, event.moment)
    if event.moment == START:
        return Message(START, briefing.at_start(project, situation))
    reason = briefing.at_stop(project, situation, event.session)
    return Message(STOP, reason) if reason else None


def _record(around: Surroundings, host: str, verdict: Verdict, command: str) -> None:
    if not around.project:
        return
    # The command is redacted before it is shortened, because half a secret is not recognised.
    kept = _redacted(around.project, around.policy, command[: 20 * _KEPT_CHARACTERS])
    if len(kept) > _KEPT_CHARACTERS:
        kept = kept[:_KEPT_CHARACTERS] + "…"
    change = around.situation.own.change if around.situation.own else None
    ledger.append(around.project, "guard", change, verdict=verdict.verdict, rule=verdict.rule, host=host, command=kept)


def _redacted(project: Project, policy: Policy, command: str) -> str:
    """The config is read only for a project that hands secrets to its runs."""
    has_secrets = policy.has_secrets or (project.home / ".worktreeinclude").exists() or is_bare(project.common)
    if has_secrets and policy.tree and (config := configs.config_in(project, policy.tree)):
        return secrets.redactor_for(project, config._replace(read_from=policy.target))(command)
    return redaction.redact(command, policy.redact)


def _note_work(around: Surroundings, session: str, effects: list[Effect]) -> None:
    written = (os.path.normpath(effect.subject) for effect in effects if effect.kind in (WRITE, DELETE))
    if around.project and (sandbox := next(filter(None, map(around.situation.sandbox_at, written)), None)):
        authors.note(around.project, sandbox.change, session)
