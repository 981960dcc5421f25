"""The guard: from a tool call and its situation to one verdict. It always answers, and never runs anything."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from changeloop.guard import places, scope, shell
from changeloop.guard.effects import (
    COMMAND,
    DELETE,
    ENTER,
    MOUNT,
    MOVE_REF,
    READING,
    RUN,
    WRITE,
    Effect,
    PastLimit,
    shown,
)
from changeloop.guard.programs import dispatch
from changeloop.guard.situation import Situation
from changeloop.guard.verdicts import ASK, DENY, Verdict, by_rule, gravest


def judge_command(command: str, situation: Situation) -> Verdict:
    return judge(effects_of(command, situation), situation)


def effects_of(command: str, situation: Situation) -> list[Effect]:
    start = scope.Scope.starting_in(situation.folder, situation.home, situation.temporary[0])
    try:
        shell.Shell(dispatch.run, start).run_script(command)
    except PastLimit as limit:
        return [Effect("too-large", str(limit))]
    except (RecursionError, MemoryError):
        return [Effect("too-large", "it is nested too deeply")]
    return list(start.trace.effects)


def judge(effects: Iterable[Effect], situation: Situation) -> Verdict:
    return gravest([verdict for effect in effects for verdict in _verdicts(effect, situation) if verdict])


def _verdicts(effect: Effect, situation: Situation) -> Iterator[Verdict | None]:
    kind, subject = effect
    if kind in READING:
        yield places.on_reading(situation, kind, subject)
    elif kind == COMMAND:
        yield from _by_project_rules(subject, situation)
    elif kind != ENTER and (kind != WRITE or not places.is_sink(subject)):
        yield _on_acting(effect, situation)
        if situation.frozen is not None:
            yield by_rule("frozen", situation.frozen.rstrip("."))
        if situation.guard.mode == "supervised":
            yield by_rule("supervised", subject if kind not in (WRITE, DELETE) else f"{kind} {subject}")


def _on_acting(effect: Effect, situation: Situation) -> Verdict | None:
    kind, subject = effect
    if kind in (WRITE, DELETE):
        return places.on_changing(situation, kind, subject)
    if kind == MOUNT:  # a container may write there, and as a rule does not
        return places.on_changing(situation, WRITE, subject) and by_rule("machine", f"a container's mount of {subject}")
    if kind == MOVE_REF:
        if subject.startswith(("refs/changeloop/", "change/")):
            return by_rule("state", subject)
        return by_rule("target", subject) if subject == situation.target and situation.has_open_changes else None
    if kind == "land" and situation.lands_by_policy:
        return by_rule(kind, subject)._replace(verdict=ASK, reason="`cl land` moves the target.", fix="")
    return None if kind == RUN else by_rule(kind, subject)


def _by_project_rules(command: str, situation: Situation) -> Iterator[Verdict]:
    for verdict, rules in ((DENY, situation.guard.deny), (ASK, situation.guard.ask)):
        for rule in rules:
            pattern = " ".join(rule.command.split()).replace("[", "[[]").replace("?", "[?]")
            if fnmatchcase(f"{command} ", f"{pattern} *"):
                reason = f"changeloop.yaml has a rule on `{shown(rule.command)}`."
                yield Verdict(verdict, "project-rule", reason, rule.why)
