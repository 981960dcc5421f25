import json

import pytest


def message(name, output, session="s"):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 10}
    body = {"id": name, "content": "private words", "usage": usage | {"output_tokens": output}}
    return {"type": "assistant", "sessionId": session, "message": body}


def turn(given, made):
    usage = {"input_tokens": given, "cached_input_tokens": given // 2, "output_tokens": made}
    return {"type": "turn.completed", "usage": usage}


def span(name, parent, operation, given=None, made=None):
    values = {"gen_ai.usage.input_tokens": given, "gen_ai.usage.output_tokens": made}
    attributes = [{"key": key, "value": {"intValue": str(value)}} for key, value in values.items() if value]
    attributes.append({"key": "gen_ai.operation.name", "value": {"stringValue": operation}})
    return {"traceId": "t", "spanId": name, "parentSpanId": parent, "attributes": attributes}


THREAD = {"type": "thread.started", "thread_id": "t"}
TRANSCRIPT = [{"type": "user"}, message("m1", 1), message("m1", 50), message("m2", 5)]


@pytest.fixture
def bring(quick):
    quick.note()

    def import_rows(rows, change="note", indent=None):
        path = quick.base / "usage.jsonl"
        path.write_text("".join(json.dumps(row, indent=indent) + "\n" for row in rows))
        return quick.cl("usage", "import", change, path)

    return import_rows


def test_claude_messages_count_once_however_often_they_appear(quick, bring):
    first = bring(TRANSCRIPT)["usage"]
    assert (first["tokens"], first["cached"], first["cost"]) == (255, 160, None)
    stored = (quick.state / "usage/note.json").read_text()
    again = bring([message("m1", 1), *TRANSCRIPT])
    assert (again["records"]["new"], (quick.state / "usage/note.json").read_text()) == (0, stored)
    assert json.loads(stored)["version"] == 1
    assert "private" not in stored

    models = {"large": {"inputTokens": 200, "outputTokens": 55}, "small": {"inputTokens": 40, "outputTokens": 5}}
    result = {"type": "result", "session_id": "s", "modelUsage": models, "total_cost_usd": 0.25}
    whole = bring([result], indent=2)["usage"]
    assert (whole["tokens"], whole["cost"], whole["cost_complete"]) == (300, 0.25, True)
    more = bring([message("m3", 0, session="other")])["usage"]
    assert (more["tokens"], more["cost"], more["cost_complete"]) == (400, 0.25, False)


def test_codex_totals_are_cumulative_and_a_session_is_shared_out(quick, bring):
    assert bring([THREAD, turn(100, 10), turn(300, 30)])["usage"]["tokens"] == 330
    count = {"type": "token_count", "info": {"total_token_usage": turn(300, 30)["usage"]}}
    rollout = [{"type": "session_meta", "payload": {"id": "t"}}, {"type": "event_msg", "payload": count}]
    assert bring(rollout)["usage"]["tokens"] == 330
    quick.note("later")
    assert bring(rollout, "later")["usage"]["tokens"] is None
    assert bring([THREAD, turn(400, 50)], "later")["usage"]["tokens"] == 120
    assert bring([THREAD, turn(400, 50)])["usage"]["tokens"] == 330


def test_an_agents_span_does_not_repeat_the_calls_below_it(bring):
    spans = [
        span("agent", "", "invoke_agent", 300, 30),
        span("call", "agent", "chat", 100, 10),
        span("tool", "agent", "execute_tool"),
        span("inner", "tool", "invoke_agent", 200, 20),
        span("inner-call", "inner", "chat", 200, 20),
    ]
    assert bring([{"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}])["usage"]["tokens"] == 330
    printed = [
        {"context": {"trace_id": "u", "span_id": name}, "attributes": {"gen_ai.usage.input_tokens": 5}} for name in "xy"
    ]
    usage = bring(printed, indent=4)["usage"]
    assert (usage["tokens"], usage["tokens_complete"]) == (340, False)


def test_a_bad_file_gets_its_place_and_nothing_is_imported(quick):
    quick.note()
    good, bad = quick.base / "good.jsonl", quick.base / "bad.jsonl"
    row = json.dumps(message("m", 1)) + "\n"
    good.write_text(row + '{"type": "assis')
    for content, line in ((row + "oops\n" + row, 2), ("{\n  oops", 2), ('{"type": "result", "usage": [1]}', None)):
        bad.write_text(content)
        [problem] = quick.cl("usage", "import", "note", good, bad, expect=2)["error"]["problems"]
        assert (problem["file"], problem["line"]) == (str(bad), line)
    assert quick.cl("usage", "import", "note", "absent.json", expect=2).error == "invalid-usage"
    assert not (quick.state / "usage").exists()
    assert "cut short" in quick.cl("usage", "import", "note", good)["notes"][0]


@pytest.mark.parametrize(
    ("budget", "spent"),
    [({"tokens": 100}, "255 of 100 tokens"), ({"attempts": 1}, "failed proofs"), ({"check_seconds": 1e-4}, "seconds")],
)
def test_a_spent_budget_goes_to_a_person_and_drops_no_check(empty, budget, spent):
    project = empty.start(checks={"docs": empty.docs_check}, budget=budget)
    sandbox = project.note(files={"docs/note.md": "TODO\n"})
    transcript = project.base / "usage.jsonl"
    transcript.write_text("\n".join(map(json.dumps, TRANSCRIPT)))
    project.cl("usage", "import", "note", transcript)
    failed = project.cl("prove", "note", expect=1)
    assert (failed.check("docs")["status"], failed["next"]["owner"]) == ("fail", "human")
    assert spent in failed["next"]["why"]

    project.cl("reject", "note", "--reason", "Finish the note", "--yes")
    (sandbox / "docs/note.md").write_text("Done.\n")
    assert project.cl("status", "note")["next"]["owner"] == "agent"
    assert project.cl("prove", "note")["state"] == "proven"


def gemini_message(name):
    tokens = {"input": 100, "output": 10, "cached": 40, "thoughts": 5, "tool": 2, "total": 117}
    return {"id": name, "type": "gemini", "content": "private words", "tokens": tokens}


GEMINI_HEAD = {"sessionId": "g", "projectHash": "p"}
GEMINI_MESSAGES = [{"id": "u", "type": "user"}, gemini_message("a"), gemini_message("b")]
GEMINI_TOKENS = {"input": 60, "prompt": 100, "candidates": 10, "cached": 40, "thoughts": 5, "tool": 2, "total": 117}
GEMINI = {
    "chat": [GEMINI_HEAD, {"id": "a", "type": "gemini"}, *GEMINI_MESSAGES, {"$set": {"messages": GEMINI_MESSAGES}}],
    "whole chat": [GEMINI_HEAD | {"messages": GEMINI_MESSAGES}],
    "json": [{"session_id": "g", "stats": {"models": {name: {"tokens": GEMINI_TOKENS} for name in ("pro", "flash")}}}],
    "stream": [
        {"type": "init", "session_id": "g"},
        {"type": "result", "stats": {"total_tokens": 234, "input_tokens": 200, "output_tokens": 20, "cached": 80}},
    ],
}


@pytest.mark.parametrize("form", GEMINI)
def test_each_form_of_gemini_gives_the_same_count_and_none_adds_to_another(bring, form):
    used = bring(GEMINI[form])["usage"]
    assert (used["tokens"], used["cached"], used["cost"]) == (234, 80, None)
    assert bring([row for rows in GEMINI.values() for row in rows])["usage"]["tokens"] == 234
