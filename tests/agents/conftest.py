import json

import pytest


@pytest.fixture
def hook(empty):
    """Send an event to the real `cl hook`. Silence is None."""

    def send(host, event, *args, cwd=None, env=None):
        answer = empty.run(
            "hook", host, *args, cwd=cwd, env=env, stdin=event if isinstance(event, str) else json.dumps(event)
        )
        assert answer.code == 0, answer.err
        return answer.json if answer.out else None

    return send


@pytest.fixture
def verdict(hook):
    """What Claude Code is told about a shell command, or about another tool's call."""

    def ask(folder, command=None, tool="Bash", session="s", env=None, **tool_input):
        event = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": str(folder), "tool_name": tool}
        answer = hook("claude", event | {"tool_input": tool_input or {"command": command}}, env=env)
        return answer["hookSpecificOutput"]["permissionDecision"] if answer else "silent"

    return ask
