"""The hook runs before every tool call, and imports are most of its time."""

import json
import re


def test_a_warm_hook_loads_nothing_of_the_proof(quick):
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}}
    event = json.dumps({"hook_event_name": "PreToolUse", "cwd": str(quick.note()), **call})
    quick.run("hook", "claude", stdin=event)
    answer = quick.run("hook", "claude", stdin=event, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "deny" in answer.out
    assert "changeloop.guard" in answer.err
    assert re.findall(r"changeloop\.(?:proof|contract\.schema)\S*", answer.err) == []
