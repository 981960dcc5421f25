"""Reading token usage from the records of Claude Code, Codex, Gemini CLI and OpenTelemetry. No text is kept."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from changeloop.store import records
from changeloop.store.records import Json

_AGENT_OPERATIONS = ("invoke_agent", "invoke_workflow")


class Reading(NamedTuple):
    """One model call, or a running total of several. Of readings that share an id, the largest is the latest."""

    id: str
    session: str
    is_total: bool
    input: int | None  # cached tokens included
    output: int | None
    cached: int | None
    cost: float | None

    @property
    def tokens(self) -> int:
        return (self.input or 0) + (self.output or 0)


class _Span(NamedTuple):
    trace: str
    id: str
    parent: str
    attributes: Json


def readings(rows: Iterable[Json]) -> Iterator[Reading]:
    """A file may mix the formats. Rows without usage are skipped."""
    found: list[Reading] = []
    spans: list[_Span] = []
    thread = ""
    for row in rows:
        kind = row.get("type")
        if kind == "assistant":
            found.append(_claude_message(row))
        elif kind in ("init", None) and "stats" not in row and (name := _gemini_session(row)):
            thread = name
            found += _gemini_messages(row, thread)
        elif kind in ("result", None) and isinstance(row.get("stats"), dict):
            found.append(_gemini_total(row, thread))
        elif kind == "gemini" or "$set" in row:
            found += _gemini_messages(row, thread)
        elif kind == "result":
            found.append(_claude_result(row))
        elif kind in ("thread.started", "session_meta"):
            thread = session_named(row)
        elif usage := _codex_usage(row):
            thread = thread or records.digest(row)  # a file that grows keeps its first row
            found.append(_codex_total(thread, usage))
        else:
            spans += _spans(row)
    return (each for each in (*found, *_of_spans(spans)) if (each.input, each.output, each.cost) != (None,) * 3)


def session_named(row: Json) -> str:
    """Codex and Gemini name a session once, before the rows with its usage."""
    if row.get("type") in ("thread.started", "session_meta"):
        return str(row.get("thread_id") or _at(row, "payload", "id") or "")
    return _gemini_session(row)


def _claude_message(row: Json) -> Reading:
    name = _at(row, "message", "id") or row.get("uuid") or records.digest(row)
    tokens = _claude_tokens(_at(row, "message", "usage"))
    session = row.get("sessionId") or row.get("session_id") or name
    return Reading(f"claude/{name}", f"claude/{session}", False, *tokens, _cost(row.get("costUSD")))


def _claude_result(row: Json) -> Reading:
    session = f"claude/{row.get('session_id') or records.digest(row)}"
    tokens = _claude_tokens(row.get("usage"))
    if isinstance(row.get("modelUsage"), dict) and (models := row["modelUsage"].values()):  # these count subagents too
        given = _sum(models, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
        tokens = given, _sum(models, "outputTokens"), _sum(models, "cacheReadInputTokens")
    return Reading(session, session, True, *tokens, _cost(row.get("total_cost_usd")))


def _claude_tokens(usage: object) -> tuple[int | None, int | None, int | None]:
    given = _sum([usage], "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    return given, _sum([usage], "output_tokens"), _sum([usage], "cache_read_input_tokens")


def _codex_usage(row: Json) -> object:
    is_turn = row.get("type") == "turn.completed"
    return row.get("usage") if is_turn else _at(row, "payload", "info", "total_token_usage")


def _codex_total(thread: str, usage: object) -> Reading:
    given, made, cached = (_sum([usage], f"{name}_tokens") for name in ("input", "output", "cached_input"))
    return Reading(f"codex/{thread}", f"codex/{thread}", True, given, made, cached, None)


def _gemini_session(row: Json) -> str:
    """The start of a stream and the head of a saved chat name it."""
    if row.get("type") == "init":
        return str(row.get("session_id") or "")
    if "projectHash" in row or "messages" in row:
        return str(row.get("sessionId") or "")
    return ""


def _gemini_messages(row: Json, session: str) -> Iterator[Reading]:
    """A chat has a line for each message, and may repeat them all in one. An older chat is a single document."""
    for message in (row, *_items(row, "messages"), *_items(row.get("$set"), "messages")):
        if _at(message, "type") == "gemini":
            name, tokens = message.get("id") or records.digest(message), [message.get("tokens")]
            counts = _sum(tokens, "input", "tool"), _sum(tokens, "output", "thoughts"), _sum(tokens, "cached")
            yield Reading(f"gemini/{name}", f"gemini/{session or name}", False, *counts, None)


def _gemini_total(row: Json, session: str) -> Reading:
    """Thinking is paid for as output. A stream leaves it out of `output_tokens`, but not out of the total."""
    name, stats = f"gemini/{row.get('session_id') or session or records.digest(row)}", row["stats"]
    if "input_tokens" in stats:
        given, made, whole = (_sum([stats], f"{part}_tokens") for part in ("input", "output", "total"))
        if whole and given is not None:
            made = max(made or 0, whole - given)
        return Reading(name, name, True, given, made, _sum([stats], "cached"), None)
    models = stats["models"].values() if isinstance(stats.get("models"), dict) else ()
    tokens = [_at(model, "tokens") for model in models]
    counts = _sum(tokens, "prompt", "tool"), _sum(tokens, "candidates", "thoughts"), _sum(tokens, "cached")
    return Reading(name, name, True, *counts, None)


def _spans(row: Json) -> Iterator[_Span]:
    """The spans of an OTLP export, or the one span that an SDK's console exporter prints."""
    if span_id := _at(row, "context", "span_id"):
        attributes = row["attributes"] if isinstance(row.get("attributes"), dict) else {}
        yield _Span(str(_at(row, "context", "trace_id")), str(span_id), str(row.get("parent_id")), attributes)
    scopes = (scope for resource in _items(row, "resourceSpans") for scope in _items(resource, "scopeSpans"))
    for span in (span for scope in scopes for span in _items(scope, "spans")):
        attributes = {str(_at(each, "key")): _plain_value(_at(each, "value")) for each in _items(span, "attributes")}
        name = _at(span, "spanId") or records.digest(span)
        yield _Span(str(_at(span, "traceId")), str(name), str(_at(span, "parentSpanId")), attributes)


def _of_spans(spans: list[_Span]) -> Iterator[Reading]:
    """An agent's span repeats the usage of the calls and agents below it."""
    by_id = {(span.trace, span.id): span for span in spans}
    for span in spans:
        reading = _of_span(span)
        above = map(_of_span, _ancestors(span, by_id))
        if not (reading.is_total and any(other.is_total and other.tokens for other in above)):
            yield reading


def _of_span(span: _Span) -> Reading:
    def tokens(*names: str) -> int | None:
        counts = (_sum([span.attributes], f"gen_ai.usage.{name}_tokens") for name in names)
        return next((count for count in counts if count is not None), None)

    is_agent = span.attributes.get("gen_ai.operation.name") in _AGENT_OPERATIONS
    counts = tokens("input", "prompt"), tokens("output", "completion"), tokens("cache_read.input")
    cost = _cost(span.attributes.get("gen_ai.usage.cost"))
    return Reading(f"otel/{span.trace}/{span.id}", f"otel/{span.trace}", is_agent, *counts, cost)


def _ancestors(span: _Span, by_id: dict[tuple[str, str], _Span]) -> Iterator[_Span]:
    seen = {span.id}
    while span.parent not in seen and (span.trace, span.parent) in by_id:
        seen.add(span.parent)
        yield (span := by_id[span.trace, span.parent])


def _plain_value(value: object) -> object:
    return next(iter(value.values()), None) if isinstance(value, dict) else None


def _at(value: object, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _items(value: object, name: str) -> list[Any]:
    items = _at(value, name)
    return items if isinstance(items, list) else []


def _sum(objects: Iterable[object], *names: str) -> int | None:
    """OTLP writes whole numbers as strings."""
    values = (str(_at(each, name)).removesuffix(".0") for each in objects for name in names)
    counts = [int(value) for value in values if value.isdecimal() and len(value) < 16]
    return sum(counts) if counts else None


def _cost(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e12 else None
