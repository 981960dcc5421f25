"""Tokens and cost for each change. Every reading is kept under its id, so none is ever counted twice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from changeloop.change import budget, register
from changeloop.report import usage_files, usage_formats
from changeloop.report.usage_formats import Reading
from changeloop.store import records
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

_AMOUNTS = ("input", "output", "cached", "cost")


def import_usage(project: Project, change_id: str, paths: Sequence[Path]) -> Json:
    change = register.load(project, change_id)
    offered = _latest(reading for path in paths for reading in _read(project, path))
    with project.lock("usage", "another import"):
        elsewhere: dict[str, list[Reading]] = defaultdict(list)
        for other in _changes_with_usage(project) - {change.id}:
            for reading in _stored(project, other):
                elsewhere[reading.id].append(reading)
        own = [rest for reading in offered if (rest := _less(reading, elsewhere[reading.id]))]
        before = _stored(project, change.id)
        after = _latest([*before, *own])
        if after != before:
            records.write(_file(project, change.id), {"readings": after}, durable=True)
        usage = _summary(after)
        if change.phase == "open" and usage["tokens"] is not None:
            budget.note_tokens(project, change.id, usage["tokens"])
    counts = {"found": len(offered), "new": len(set(after) - set(before)), "elsewhere": len(offered) - len(own)}
    return {"change": change.id, "records": counts, "usage": usage}


def usage_of(project: Project, change_id: str) -> Json:
    return _summary(_stored(project, change_id))


def total(usages: Sequence[Json]) -> Json:
    """A sum is complete only when each of its parts is."""
    return {name: _sum(usage[name] for usage in usages) for name in ("tokens", *_AMOUNTS)} | {
        flag: bool(usages) and all(usage[flag] for usage in usages) for flag in ("tokens_complete", "cost_complete")
    }


def _read(project: Project, path: Path) -> list[Reading]:
    rows = (usage_files.rows_of(file, project.tell) for file in usage_files.files_at(path))
    found = [reading for of_file in rows for reading in usage_formats.readings(of_file)]
    if not found:
        raise usage_files.fault(path, None, "It holds no token usage that cl knows.")
    return found


def _latest(readings: Iterable[Reading]) -> list[Reading]:
    smallest_first = sorted(readings, key=lambda reading: (reading.tokens, reading.cost or 0, reading.session))
    return sorted({reading.id: reading for reading in smallest_first}.values())


def _less(reading: Reading, taken: Sequence[Reading]) -> Reading | None:
    """A session can serve several changes. Each gets what the session has used since the others' imports."""
    if not taken:
        return reading
    rest: Json = {name: getattr(reading, name) for name in _AMOUNTS}
    for name, amount in rest.items():
        rest[name] = amount and max(0, amount - sum(getattr(part, name) or 0 for part in taken))
    return reading._replace(**rest) if rest["input"] or rest["output"] else None


def _summary(readings: Sequence[Reading]) -> Json:
    sessions: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        sessions[reading.session].append(reading)
    return total([_of_session(session) for session in sessions.values()])


def _of_session(readings: Sequence[Reading]) -> Json:
    """Its calls and its running total tell of the same tokens, so only the fuller account counts."""
    totals = total([_of_reading(reading) for reading in readings if reading.is_total])
    calls = total([_of_reading(reading) for reading in readings if not reading.is_total])
    fuller, other = (totals, calls) if (totals["tokens"] or -1) >= (calls["tokens"] or 0) else (calls, totals)
    return fuller if fuller["cost"] is not None else fuller | {"cost": other["cost"]}


def _of_reading(reading: Reading) -> Json:
    return {name: getattr(reading, name) for name in _AMOUNTS} | {
        "tokens": _sum((reading.input, reading.output)),
        "tokens_complete": None not in (reading.input, reading.output),
        "cost_complete": reading.cost is not None,
    }


def _sum(amounts: Iterable[Any]) -> Any:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None


def _stored(project: Project, change_id: str) -> list[Reading]:
    record = records.read(_file(project, change_id))
    try:
        return [Reading(*row) for row in record["readings"]] if record else []
    except (KeyError, TypeError) as error:
        raise Damaged(_file(project, change_id), "parts of it are missing") from error


def _changes_with_usage(project: Project) -> set[str]:
    return {path.stem for path in (project.state / "usage").glob("*.json")}


def _file(project: Project, change_id: str) -> Path:
    return project.state / "usage" / f"{change_id}.json"
