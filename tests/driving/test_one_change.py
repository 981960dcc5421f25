"""`cl run ID`: the brief, the budget, and what follows an attempt that fails."""

import json
import os
from pathlib import Path

import pytest

from changeloop.cli.answer_schema import AboutOneChange

from support import write


def endings(answer):
    return [attempt["ending"] for attempt in answer["attempts"]]


def reporting(tokens, cost):
    usage = {"input_tokens": tokens, "output_tokens": 0}
    return f"echo '{json.dumps({'type': 'result', 'session_id': 'same', 'usage': usage, 'total_cost_usd': cost})}'"


def test_a_failure_goes_back_to_the_agent_until_the_change_is_proven(stage):
    agent = stage.agent(f'{reporting(40, 0.25)}; [ "$CL_ATTEMPT" = 1 ] || {stage.finish}')
    project = stage.start("note", agent=agent, notify=stage.notify)
    before = project.everything()
    answer = project.cl("run", "note")
    assert (answer["state"], answer["next"]["owner"], endings(answer)) == ("proven", "human", ["finished"] * 2)
    assert AboutOneChange.model_validate(answer.json).model_dump(exclude_unset=True) == answer.json
    for words in ("Totals show too many digits", "No note is left open", "grep -r TODO", "cl prove note", "cl ask"):
        assert words in stage.brief(1)
    assert ("TODO: the prices" in stage.brief(1), "TODO: the prices" in stage.brief(2)) == (False, True)
    assert "\n- fail: The check docs did not pass" in stage.brief(2)
    assert project.everything() == before

    project.cl("run", "note")
    project.cl("prove", "note")
    assert (project.runs("agent"), [(each["event"], each["change"]) for each in stage.events()]) == (
        2,
        [("ready", "note")],
    )
    measured = project.cl("metrics")
    assert (measured["attempts"], measured["usage"]["tokens"], measured["usage"]["cost"]) == (2, 80, 0.5)
    assert [each["tokens"] for each in measured["changes"][0]["attempts"]] == [40, 40]
    assert "40 tokens, $0.25" in project.run("status", "note").out


def test_the_attempts_hold_across_runs_until_a_person_renews_them(stage):
    project = stage.start("note", budget={"attempts": 2}, notify=stage.notify)
    agent = stage.agent(f"{stage.cl} prove; echo TODO >> docs/note.md")
    for _ in range(2):
        stopped = project.cl("run", "note", "--agent", agent, expect=1)
        assert (project.runs("agent"), stopped["next"]["owner"]) == (2, "human")
    assert ("2 of 2 attempts" in stopped["next"]["why"], [each["event"] for each in stage.events()]) == (
        True,
        ["budget"],
    )
    assert project.cl("run", "note", "--agent", agent, "--renew", expect=1).error == "needs-person"
    assert project.cl("run", "note", "--agent", stage.agent(stage.finish), "--renew", "--yes")["state"] == "proven"


def test_with_no_budget_set_it_still_ends(stage):
    project = stage.start("note", backoff=1e-6)
    stopped = project.cl("run", "note", "--agent", stage.agent("echo 'Too many requests'; exit 1"), expect=1)
    assert (endings(stopped), stopped["next"]["owner"]) == (["rate-limited"] * 10, "human")


@pytest.mark.parametrize(
    ("budget", "spent"), [({"minutes": 0.005}, "minutes"), ({"tokens": 100}, "tokens"), ({"cost": 0.5}, "dollars")]
)
def test_a_budget_ends_an_agent_that_is_still_at_work(stage, budget, spent):
    project = stage.start("note", budget=budget)
    stopped = project.cl("run", "note", "--agent", stage.agent(f"{reporting(150, 0.75)}; sleep 600"), expect=1)
    assert (endings(stopped), stopped["next"]["owner"]) == (["over-budget"], "human")
    assert spent in stopped["next"]["why"]


def test_a_change_that_stays_a_draft_is_a_stop_like_any_other(stage):
    project = stage.start(budget={"attempts": 1})
    project.cl("change", "new", "note", "--why", "Notes")
    stopped = project.cl("run", "note", "--agent", stage.agent("true"), expect=1)
    assert (stopped["state"], stopped["next"]["owner"]) == ("draft", "human")
    assert "There are no claims yet" in stage.brief(1)


def test_no_progress_leads_to_a_new_plan_then_to_the_fallback_then_to_a_person(stage):
    idle, other = stage.agent("true"), stage.agent("true", "other")
    project = stage.start("note", agent=idle, fallback_agents=[other], notify=stage.notify)
    stopped = project.cl("run", "note", expect=1)
    assert [word for word in project.tally.read_text().split() if word != "docs"] == ["agent"] * 3 + ["other"] * 2
    assert [number for number in range(1, 6) if "back to your plan" in stage.brief(number)] == [3, 5]
    assert "Another agent worked on this" in stage.brief(4)
    assert (stopped["next"]["owner"], "no progress" in stopped["next"]["why"]) == ("human", True)
    assert project.cl("status", "note")["next"] == stopped["next"]
    assert (project.cl("run", "--all")["changes"], [each["event"] for each in stage.events()]) == ([], ["stuck"])
    assert project.cl("run", "note", "--agent", stage.agent(stage.finish))["state"] == "proven"


def test_crashes_and_rate_limits_are_tried_again_after_ever_longer_pauses(stage):
    project = stage.start("note")
    agent = stage.agent(f'case "$CL_ATTEMPT" in 1) kill -9 $$;; 2) echo "HTTP 429"; exit 1;; esac; {stage.finish}')
    answer = project.cl("run", "note", "--agent", agent)
    assert endings(answer) == ["crashed", "rate-limited", "finished"]
    assert all(each["waited"] >= least for each, least in zip(answer["attempts"], (0.01, 0.03, 0), strict=True))


@pytest.mark.parametrize(("body", "starts"), [("echo Not logged in; exit 1", 3), ("no-such-agent", 1)])
def test_an_agent_that_never_works_is_given_up_with_its_last_words(stage, body, starts):
    project = stage.start("note")
    step = project.cl("run", "note", "--agent", stage.agent(body), expect=1)["next"]
    assert (project.runs("agent"), step["owner"]) == (starts, "human")
    assert "Not logged in" in step["why"] or "no-such-agent" in step["why"]


def test_the_output_is_kept_without_secrets(stage):
    project = stage.start("note")
    secret = "plum-orchard-7731"
    agent = stage.agent(f'echo "out $HOST_API_KEY"; printf "err $HOST_API_KEY" >&2; {stage.finish}')
    answer = project.cl("run", "note", "--agent", agent, env={"HOST_API_KEY": secret})
    kept = Path(answer["attempts"][0]["log"]).read_text()
    assert sorted(kept.splitlines()) == ["err [$HOST_API_KEY]", "out [$HOST_API_KEY]"]
    assert not [path for path in project.state.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
    assert secret not in answer.out + answer.err


def test_the_agent_the_budget_and_the_notifier_are_the_targets(stage):
    project = stage.start("note", agent=stage.agent("true"), budget={"attempts": 1}, notify=f"{stage.notify}; exit 9")
    own = project.config | {"agent": stage.agent("true", "own"), "budget": {"attempts": 9}, "notify": "true"}
    write(project.sandbox("note"), {"changeloop.yaml": json.dumps(own)})
    stopped = project.cl("run", "note", expect=1)
    assert (project.runs("own"), project.runs("agent") <= 1, len(stage.events())) == (0, True, 1)
    assert "ended with code 9" in stopped["notes"][0]


def test_nothing_starts_without_an_agent_or_under_a_freeze(stage):
    project = stage.start("note")
    assert {project.cl("run", which, expect=2).error for which in ("note", "--all")} == {"no-agent"}
    project.cl("freeze")
    assert (project.cl("run", "note", "--agent", stage.agent("true"), expect=1).error, project.runs("agent")) == (
        "frozen",
        0,
    )


def test_a_contract_that_must_be_approved_first_goes_to_a_person(stage):
    project = stage.start("note", guard={"approve_first": True})
    stopped = project.cl("run", "note", "--agent", stage.agent(stage.finish), expect=1)
    assert (stopped["next"]["command"], project.runs("agent")) == ("cl approve note", 0)


def test_the_terminal_and_status_show_what_the_agent_is_doing(stage):
    project = stage.start("note")
    terminal = project.at_terminal("run", "note", "--agent", stage.agent("echo Reading the guide; sleep 600"))
    terminal.expect_exact("working: Reading the guide")
    running = project.cl("status", "note")["running"]
    assert (running["attempt"], running["last_line"]) == (1, "Reading the guide")
    assert "running: attempt 1" in project.run("status").out
    terminal.sendintr()
    terminal.expect_exact("Interrupted")
    terminal.read()
    assert (terminal.wait(), "running" in project.cl("status", "note").json) == (130, False)


def test_no_escape_hides_a_secret_or_reaches_a_terminal(stage):
    project, token = stage.start("note"), "ghp_" + "a1" * 18
    rows = [{"text": f'keys:\n{token}\npassword = "quince-tart-9"'}, {"text": json.dumps({"out": f"a\t{token}"})}]
    lines = [*map(json.dumps, rows), "\x1b]0;title\x07 plum-\x1b[31morchard\x1b[0m-7731"]
    write(project.base, {"said": "\n".join(lines)})
    agent = stage.agent(f"cat {project.base}/said; {stage.finish}")
    [attempt] = project.cl("run", "note", "--agent", agent, env={"HOST_API_KEY": "plum-orchard-7731"})["attempts"]
    kept = Path(attempt["log"]).read_text()
    assert [word for word in ("a1a1", "quince", "orchard", "\x1b") if word in kept + attempt["last_line"]] == []
    assert json.loads(kept.split("\n")[0]) == {"text": 'keys:\n[redacted]\npassword = "[redacted]"'}


@pytest.mark.parametrize("body", ['rm -rf "$PWD"', "git switch -q -c mine", "rm .git"])
def test_an_agent_that_breaks_its_sandbox_hands_over_to_a_person(stage, body):
    project = stage.start("note", notify=stage.notify)
    step = project.cl("run", "note", "--agent", stage.agent(body), expect=1)["next"]
    assert (step["owner"], "The sandbox" in step["why"], project.runs("agent")) == ("human", True, 1)


def test_endless_reports_of_usage_do_not_outrun_the_minutes(stage):
    project = stage.start("note", budget={"minutes": 0.01})
    stopped = project.cl("run", "note", "--agent", reporting(40, 0.25).replace("echo", "yes"), expect=1)
    assert (endings(stopped), stopped["attempts"][0]["tokens"]) == (["over-budget"], 40)


def test_each_session_of_one_attempt_counts(stage):
    project, turn = stage.start("note"), {"type": "turn.completed", "usage": {"input_tokens": 10, "output_tokens": 1}}
    rows = [row for number in range(30) for row in ({"type": "thread.started", "thread_id": f"t{number}"}, turn)]
    write(project.base, {"said": "\n".join(map(json.dumps, rows))})
    answer = project.cl("run", "note", "--agent", stage.agent(f"cat {project.base}/said; {stage.finish}"))
    assert answer["attempts"][0]["tokens"] == 330


def as_host(project, name, body):
    """The variables with which a script stands in for that host."""
    write(project.base, {f"bin/{name}": f"#!/bin/sh\n{body}\n"})
    (project.base / "bin" / name).chmod(0o755)
    return {"PATH": f"{project.base}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("host", "opening", "file", "saved"),
    [
        (
            "codex",
            {"type": "thread.started", "thread_id": "0199-ab"},
            ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-0199-ab.jsonl",
            {"type": "event_msg", "payload": {"info": {"total_token_usage": {"input_tokens": 150}}}},
        ),
        (
            "gemini",
            {"type": "init", "session_id": "0123abcd-ef"},
            ".gemini/tmp/note/chats/session-2026-01-02T03-04-0123abcd.jsonl",
            {"type": "gemini", "id": "first", "tokens": {"input": 150}},
        ),
    ],
)
def test_tokens_that_a_host_has_only_saved_count_while_it_works(stage, private_home, host, opening, file, saved):
    project = stage.start("note", budget={"tokens": 100})
    write(private_home, {file: f"{json.dumps(saved)}\n{{"})
    env = as_host(project, host, f"echo '{json.dumps(opening)}'; sleep 600")
    stopped = project.cl("run", "note", "--agent", host, env=env, expect=1)
    assert (endings(stopped), stopped["attempts"][0]["tokens"]) == (["over-budget"], 150)


def test_claude_is_told_how_much_is_left(stage):
    project = stage.start("note", budget={"cost": 1})
    body = f'for last; do :; done; echo "$last" >> {project.base}/limits; {reporting(40, 0.75)}; exit 1'
    stopped = project.cl("run", "note", "--agent", "claude", env=as_host(project, "claude", body), expect=1)
    assert list(map(float, (project.base / "limits").read_text().split())) == [1, 0.25]
    assert endings(stopped) == ["crashed", "over-budget"]


def test_a_stop_for_approval_sends_one_event(stage):
    project = stage.start("note", guard={"approve_first": True}, notify=stage.notify)
    for _ in range(2):
        stopped = project.cl("run", "note", "--agent", stage.agent(stage.finish), expect=1)
    assert [(each["event"], each["next"]) for each in stage.events()] == [("stuck", stopped["next"])]
