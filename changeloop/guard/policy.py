"""The guard: from a tool call and its situation to one verdict. It always answers, and never runs anything."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from changeloop.guard import places
from changeloop.guard.effects import (
    COMMAND,
    DELETE,
    MENTION,
    MOUNT,
    MOVE_REF,
    READ,
    RUN,
    SEARCH,
    WRITE,
    Effect,
    PastLimit,
    shown,
)
from changeloop.guard.situation import Situation
from changeloop.guard.verdicts import ASK, DENY, Verdict, by_rule, gravest

_READING = (READ, SEARCH, MENTION)


def judge_command(command: str, situation: Situation) -> Verdict:
    return judge(effects_of(command, situation), situation)


def effects_of(command: str, situation: Situation) -> list[Effect]:
    from changeloop.guard.scope import Scope
    from changeloop.guard.shell import Shell

    scope = Scope.starting_in(situation.folder, situation.home, situation.temporary[0])
    try:
        Shell(scope).run_script(command)
    except PastLimit as limit:
        return [Effect("too-large", str(limit))]
    except (RecursionError, MemoryError):
        return [Effect("too-large", "it is nested too deeply")]
    return list(scope.trace.effects)


def judge(effects: Iterable[Effect], situation: Situation) -> Verdict:
    return gravest([verdict for effect in effects for verdict in _verdicts(effect, situation) if verdict])


def _verdicts(effect: Effect, situation: Situation) -> Iterator[Verdict | None]:
    kind, subject = effect
    if kind in _READING:
        yield places.on_reading(situation, kind, subject)
    elif kind == COMMAND:
        yield from _by_project_rules(subject, situation)
    elif kind != WRITE or not places.is_sink(subject):
        yield _on_acting(effect, situation)
        if situation.frozen is not None:
            yield by_rule("frozen", situation.frozen.rstrip("."))
        if situation.rules["mode"] == "supervised":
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
        return by_rule(kind, subject)._replace(verdict=ASK, reason="`cl land` moves the target.", way="")
    return None if kind == RUN else by_rule(kind, subject)


def _by_project_rules(command: str, situation: Situation) -> Iterator[Verdict]:
    for verdict in (DENY, ASK):
        for rule in situation.rules[verdict]:
            pattern = " ".join(rule["command"].split()).replace("[", "[[]").replace("?", "[?]")
            if fnmatchcase(f"{command} ", f"{pattern} *"):
                yield Verdict(
                    verdict, "project-rule", f"changeloop.yaml has a rule on `{shown(rule['command'])}`.", rule["why"]
                )
