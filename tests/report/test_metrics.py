import json

from support import DOCS_CLAIM, write


def test_a_scripted_history_has_known_answers(quick, with_history):
    with_history(quick).then("prove", partial=True, time="not a time")
    found = quick.cl("metrics").json
    assert (found["opened"], found["landed"], found["waivers"], found["guard_denials"]) == (5, 5, 1, 3)
    assert found["cycle_time"] == {"median": 2.5 * 3600, "longest": 20 * 3600, "of": 4}
    assert found["review_wait"] == {"median": 2 * 3600, "longest": 20 * 3600, "of": 6}
    assert found["first_try"] == {"count": 2, "of": 5, "rate": 0.4}
    assert found["rejections"] == {"count": 1, "of": 6, "rate": 0.1667}
    assert found["undone"] == {"count": 1, "of": 5, "rate": 0.2}
    assert found["reuse"] == {"count": 4, "of": 13, "rate": 0.3077, "seconds_saved": 120}
    assert sum(week["landed"] for week in found["weeks"]) == 5
    assert {(flag["change"], flag["measure"], flag["value"], flag["usual"]) for flag in found["outliers"]} == {
        ("d", "run_seconds", 100, 10),
        ("d", "check_seconds", 110, 20),
        ("d", "cycle_seconds", 20 * 3600, 2 * 3600),
    }
    assert [(row["name"], row["count"]) for row in found["recurring"]] == [("force-push", 3), ("claim-vacuous", 3)]

    recent = quick.cl("metrics", "--days", 7).json
    assert (recent["landed"], recent["cycle_time"]["median"], recent["first_try"]["rate"]) == (2, 20 * 3600, 0.5)
    assert len(recent["outliers"]) == 3


def test_what_was_not_measured_is_unknown(quick):
    found = quick.cl("metrics").json
    unknown = (found["cycle_time"]["median"], found["first_try"]["rate"], found["reuse"]["seconds_saved"])
    assert {*unknown, found["guard_denials"], found["flaky"], found["usage"]["tokens"], found["usage"]["cost"]} == {
        None
    }
    assert "Tokens unknown" in " ".join(quick.run("metrics").out.split())


def test_a_change_that_takes_three_times_the_tokens_is_flagged(quick, with_history):
    with_history(quick)
    for name, tokens in {"a": 100, "b": 200, "c": 300, "e": 600}.items():
        reading = [name, name, True, tokens, 0, None, None]
        write(quick.state, {f"usage/{name}.json": json.dumps({"version": 1, "readings": [reading]})})
    found = quick.cl("metrics").json
    assert [(flag["change"], flag["usual"]) for flag in found["outliers"] if flag["measure"] == "tokens"] == [
        ("e", 200)
    ]
    assert "at least 1.2k nothing imported for 1 of 5 changes" in " ".join(quick.run("metrics").out.split())


def test_real_runs_show_a_recurring_rule_and_a_flaky_test(empty):
    result = {"ruleId": "no-print", "level": "error", "message": {"text": "Use the \x1b[2Jlogger"}}
    sarif = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "lint"}}, "results": [result]}]}
    mood = empty.base / "mood"
    checks = {
        "docs": {"run": 'cp lint.json "$CL_REPORT"', "report": "sarif", "inputs": ["docs/**", "lint.json"]},
        "unit": {"run": f"echo 1..1; cat {mood}", "report": "tap", "inputs": ["src/**"]},
    }
    project = empty.start(checks, {"lint.json": json.dumps(sarif)})
    for name, outcome in (("one", "not ok"), ("two", "ok"), ("three", "ok")):
        mood.write_text(f"{outcome} 1 - moody\n")
        project.change(name, {f"docs/{name}.md": name}, [DOCS_CLAIM])
        project.cl("prove", name, expect=1)
    found = project.cl("metrics").json
    [rule] = found["recurring"]
    assert (rule["name"], rule["changes"]) == ("docs: no-print", ["one", "three", "two"])
    assert "logger" in rule["line"]
    [flaky] = found["flaky"]
    assert (flaky["test"], flaky["failures"]) == ("moody", 1)
    assert found["first_try"] == {"count": 0, "of": 3, "rate": 0}
    assert "\x1b" not in project.run("metrics").out
