"""The hook in a real repository: whose policy holds, what is recorded, and when the agent is sent back."""

import json
import shutil
import subprocess
import sys

import yaml

from support import write


def stop(hook, folder, session="s"):
    return hook("claude", {"hook_event_name": "Stop", "session_id": session, "cwd": str(folder)})


def test_the_checkout_is_writable_until_a_change_is_open(quick, verdict):
    assert verdict(quick.root, "touch a") == "silent"
    first, second = quick.note("first"), quick.note("second")
    assert verdict(quick.root, "touch a") == "deny"
    assert verdict(quick.root, f"touch {first}/a {second}/a") == "silent"
    assert verdict(first, f"touch {second}/a") == "deny"


def test_leaving_the_project_does_not_shed_its_rules(quick, verdict):
    quick.note()
    assert verdict("/usr", "touch a", env={"CLAUDE_PROJECT_DIR": str(quick.root)}) == "deny"


def test_policy_is_the_targets_and_follows_it(quick, verdict):
    sandbox = quick.note()
    strict = yaml.safe_dump(quick.config | {"guard": {"deny": [{"command": "make wipe", "why": "Use the seed."}]}})
    write(sandbox, {"changeloop.yaml": strict})
    assert verdict(sandbox, "make wipe") == "silent"
    quick.commit({"changeloop.yaml": strict})
    quick.git("pack-refs", "--all")
    write(sandbox, {"changeloop.yaml": yaml.safe_dump(quick.config)})
    assert verdict(sandbox, "make wipe") == "deny"


def test_a_policy_that_is_not_valid_allows_only_reading(quick, verdict):
    quick.commit({"changeloop.yaml": yaml.safe_dump(quick.config | {"guard": {"mode": "loose"}})})
    assert (verdict(quick.root, "touch a"), verdict(quick.root, "cat changeloop.yaml")) == ("deny", "silent")


def test_damaged_state_is_a_denial(quick, verdict):
    sandbox = quick.note()
    write(quick.state, {"changes/note.json": "{"})
    assert verdict(sandbox, "touch a") == "deny"


def test_code_is_writable_once_a_person_has_approved(empty, verdict):
    sandbox = empty.start(checks={"docs": empty.docs_check}, guard={"approve_first": True}).note()
    assert verdict(sandbox, tool="Write", file_path="src/a.py") == "deny"
    empty.cl("approve", "note", "--yes")
    assert verdict(sandbox, tool="Write", file_path="src/a.py") == "silent"


def test_the_agent_may_stop_to_wait_for_approval(empty, hook):
    sandbox = empty.start(checks={"docs": empty.docs_check}, guard={"approve_first": True}).note()
    assert stop(hook, sandbox) is None
    empty.cl("approve", "note", "--yes")
    assert stop(hook, sandbox)["decision"] == "block"


def test_land_asks_where_every_tier_is_delegated(empty):
    empty.start(acceptance=dict.fromkeys(("low", "medium", "high"), "none"))
    assert empty.cl("guard", "check", "cl land")["verdict"] == "ask"


def test_decisions_go_to_the_ledger_without_their_secrets(quick, verdict):
    sandbox, token = quick.note(), "ghp_" + "a1" * 18
    verdict(sandbox, "ls")
    verdict(sandbox, f"git push https://{token}@example.com/shop # {'long ' * 500}")
    [entry] = [entry for entry in quick.cl("log")["entries"] if entry["event"] == "guard"]
    assert (entry["change"], entry["verdict"], entry["rule"], entry["host"]) == ("note", "ask", "outward", "claude")
    assert token not in entry["command"]
    assert len(entry["command"]) < 400
    quick.cl("log", "--verify")


def test_guard_check_explains_itself(quick):
    answer = quick.cl("guard", "check", "rm -rf ~/notes", cwd=quick.note())
    assert (answer["verdict"], answer["rule"]) == ("deny", "outside")
    assert str(quick.sandbox("note")) in answer["fix"]


def test_a_freeze_holds_until_a_person_lifts_it(quick, verdict, hook):
    sandbox = quick.note()
    quick.cl("freeze", "--why", "An incident")
    assert (verdict(sandbox, "touch a"), verdict(sandbox, "git status")) == ("deny", "silent")
    assert verdict(sandbox, tool="mcp__mail__send", to="ann") == "deny"
    assert stop(hook, sandbox) is None
    assert quick.cl("freeze", "--lift", expect=1).error == "needs-person"
    assert quick.cl("freeze", "--lift", "--yes")["frozen"] is None
    assert verdict(sandbox, "touch a") == "silent"


def test_the_agent_is_sent_back_while_it_makes_progress_and_the_step_is_its_own(quick, hook):
    sandbox = quick.note()
    assert "cl prove note" in stop(hook, sandbox)["reason"]
    assert stop(hook, sandbox) is None
    write(sandbox, {"docs/more.md": "More.\n"})
    assert stop(hook, sandbox)["decision"] == "block"
    quick.cl("prove", "note")
    assert stop(hook, sandbox) is None


def test_the_agent_is_not_sent_back_to_the_same_failure_for_ever(quick, hook):
    sandbox = quick.note(files={"docs/note.md": "TODO\n"})
    for _ in range(3):
        quick.cl("prove", "note", expect=1)
    assert stop(hook, sandbox) is None


def test_an_agent_in_the_checkout_is_not_sent_to_anothers_change(quick, hook, verdict):
    sandbox = quick.note()
    verdict(quick.root, tool="Write", session="author", file_path=f"{sandbox}/docs/a.md")
    assert stop(hook, quick.root, "bystander") is None
    assert stop(hook, quick.root, "author")["decision"] == "block"


def test_a_warm_hook_needs_no_git_and_no_heavy_import(quick, verdict):
    sandbox, command = quick.note(), "cd docs && git status | head; rm -rf ~/notes"
    verdict(sandbox, command)
    event = {
        "hook_event_name": "PreToolUse",
        "cwd": str(sandbox),
        "tool_name": "Bash",
        "tool_input": {"command": command},
    }
    python = [sys.executable, "-X", "importtime", "-m", "changeloop", "hook", "claude"]
    without_git = {"HOME": str(quick.base.home()), "PATH": str(quick.base)}
    assert not shutil.which("git", path=without_git["PATH"])
    done = subprocess.run(python, input=json.dumps(event), env=without_git, capture_output=True, text=True)
    assert "outside the sandbox" in done.stdout
    assert quick.cl("log")["entries"][-2]["event"] == "guard"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    heavy = {"typer", "pydantic", "git", "yaml", "filelock", "rich", "dataclasses", "pathspec", "importlib.resources"}
    assert imported & heavy == set()
