"""Tokens and cost for each change. Every reading is kept under its id, so none is ever counted twice."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from changeloop.change import budget, registry
from changeloop.report import usage_files, usage_formats
from changeloop.report.usage_formats import Reading
from changeloop.store import records
from changeloop.store.codec import Omittable
from changeloop.store.project import Project
from changeloop.store.records import Damaged, Json

_AMOUNTS = ("input", "output", "cached", "cost")


class Usage(NamedTuple):
    """An amount is None where no record states it. Only a sum over changes has the last two fields."""

    tokens: int | None
    input: int | None
    output: int | None
    cached: int | None
    cost: float | None
    tokens_complete: bool
    cost_complete: bool
    changes: Omittable[int] = None
    unmeasured: Omittable[int] = None


class RecordCounts(NamedTuple):
    found: int
    new: int
    elsewhere: int  # already counted for other changes


class ImportResult(NamedTuple):
    change: str
    records: RecordCounts
    usage: Usage


def import_usage(project: Project, change_id: str, paths: Sequence[Path]) -> ImportResult:
    change = registry.load(project, change_id)
    offered = _latest(reading for path in paths for reading in _read(project, path))
    with project.locks.hold("usage", "Waiting for another import."):
        elsewhere: dict[str, list[Reading]] = defaultdict(list)
        for other in {path.stem for path in (project.state / "usage").glob("*.json")} - {change.id}:
            for reading in _stored(project, other):
                elsewhere[reading.id].append(reading)
        own = [rest for reading in offered if (rest := _remainder(reading, elsewhere[reading.id]))]
        before = _stored(project, change.id)
        after = _add(project, change.id, own)
    counts = RecordCounts(len(offered), len(set(after) - set(before)), len(offered) - len(own))
    return ImportResult(change.id, counts, _summary(after))


def names_in_use(project: Project, change_id: str) -> set[str]:
    return {name for reading in _stored(project, change_id) for name in (reading.id, reading.session)}


def add_attempt(
    project: Project, change_id: str, number: int, readings: Iterable[Reading], taken: Collection[str]
) -> Usage:
    """Keep what an attempt has used so far, and give its sum. It counts anew even under an earlier attempt's names."""

    def own(name: str) -> str:
        return f"{name}#{number}" if name in taken else name

    offered = _latest(reading._replace(id=own(reading.id), session=own(reading.session)) for reading in readings)
    with project.locks.hold("usage"):
        _add(project, change_id, offered)
    return _summary(offered)


def _add(project: Project, change_id: str, readings: Sequence[Reading]) -> list[Reading]:
    before = _stored(project, change_id)
    after = _latest([*before, *readings])
    if after != before:
        records.write(_file(project, change_id), {"readings": after}, durable=True)
    if after and registry.load(project, change_id).phase == "open":
        usage = _summary(after)
        budget.note_usage(project, change_id, usage.tokens or 0, usage.cost or 0)
    return after


def usage_of(project: Project, change_id: str) -> Usage:
    return _summary(_stored(project, change_id))


def total(usages: Sequence[Usage]) -> Usage:
    """A sum is complete only when each of its parts is."""
    sums = {name: _sum(getattr(usage, name) for usage in usages) for name in ("tokens", *_AMOUNTS)}
    tokens_complete = bool(usages) and all(usage.tokens_complete for usage in usages)
    cost_complete = bool(usages) and all(usage.cost_complete for usage in usages)
    return Usage(**sums, tokens_complete=tokens_complete, cost_complete=cost_complete)


def _read(project: Project, path: Path) -> list[Reading]:
    rows = (usage_files.rows_of(file, project.progress.tell) for file in usage_files.files_at(path))
    found = [reading for of_file in rows for reading in usage_formats.readings(of_file)]
    if not found:
        raise usage_files.invalid(path, None, "It contains no token usage that cl knows.")
    return found


def _latest(readings: Iterable[Reading]) -> list[Reading]:
    smallest_first = sorted(readings, key=lambda reading: (reading.tokens, reading.cost or 0, reading.session))
    return sorted({reading.id: reading for reading in smallest_first}.values())


def _remainder(reading: Reading, taken: Sequence[Reading]) -> Reading | None:
    """A session can serve several changes. Each gets what the session has used since the others' imports."""
    if not taken:
        return reading
    rest: Json = {name: getattr(reading, name) for name in _AMOUNTS}
    for name, amount in rest.items():
        rest[name] = amount and max(0, amount - sum(getattr(part, name) or 0 for part in taken))
    return reading._replace(**rest) if rest["input"] or rest["output"] else None


def _summary(readings: Sequence[Reading]) -> Usage:
    sessions: dict[str, list[Reading]] = defaultdict(list)
    for reading in readings:
        sessions[reading.session].append(reading)
    return total([_of_session(session) for session in sessions.values()])


def _of_session(readings: Sequence[Reading]) -> Usage:
    """A session's calls and its running total describe the same tokens, so only the larger of the two counts."""
    totals = total([_of_reading(reading) for reading in readings if reading.is_total])
    calls = total([_of_reading(reading) for reading in readings if not reading.is_total])
    fuller, other = calls, totals
    if (totals.tokens or -1) >= (calls.tokens or 0):
        fuller, other = totals, calls
    if fuller.cost is None:
        return fuller._replace(cost=other.cost)
    return fuller


def _of_reading(reading: Reading) -> Usage:
    counts = reading.input, reading.output
    return Usage(_sum(counts), *counts, reading.cached, reading.cost, None not in counts, reading.cost is not None)


def _sum(amounts: Iterable[Any]) -> Any:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None


def _stored(project: Project, change_id: str) -> list[Reading]:
    record = records.read(_file(project, change_id))
    try:
        return [Reading(*row) for row in record["readings"]] if record else []
    except (KeyError, TypeError) as error:
        raise Damaged(_file(project, change_id), "parts of it are missing") from error


def _file(project: Project, change_id: str) -> Path:
    return project.state / "usage" / f"{change_id}.json"
