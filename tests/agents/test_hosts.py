"""Each adapter, on events of the shape that its host documents."""

import json

import pytest

PATCH = "*** Begin Patch\n*** Update File: docs/guide.md\n*** Move to: {}\n@@\n-a\n+b\n*** End Patch"


def claude_says(answer):
    assert answer["hookSpecificOutput"]["hookEventName"] == "PreToolUse"
    assert answer["hookSpecificOutput"]["permissionDecisionReason"]
    return answer["hookSpecificOutput"]["permissionDecision"]


def common(sandbox, name, **more):
    return {"session_id": "s", "transcript_path": None, "cwd": str(sandbox), "hook_event_name": name, **more}


def test_claude(quick, hook):
    sandbox = quick.note()

    def call(tool, **tool_input):
        return hook("claude", common(sandbox, "PreToolUse", tool_name=tool, tool_input=tool_input, tool_use_id="t"))

    assert call("Bash", command="ls") is None
    assert claude_says(call("Bash", command="git push")) == "ask"
    assert call("Edit", file_path=f"{sandbox}/a") is None
    assert claude_says(call("NotebookEdit", notebook_path=f"{quick.root}/a.ipynb")) == "deny"
    assert claude_says(call("Read", file_path="~/.ssh/id_rsa")) == "deny"
    assert call("Write", file_path="~/.claude/plans/plan.md") is None
    assert hook("claude", common(sandbox, "PostToolUse")) is None
    context = hook("claude", common(sandbox, "SessionStart", source="startup"))["hookSpecificOutput"]
    assert context["hookEventName"] == "SessionStart"
    assert str(sandbox) in context["additionalContext"]
    assert hook("claude", common(sandbox, "Stop", stop_hook_active=False))["decision"] == "block"


def test_codex_cannot_ask_and_patches_are_read(quick, hook):
    sandbox = quick.note()

    def call(tool, command):
        return hook(
            "codex", common(sandbox, "PreToolUse", turn_id="t", tool_name=tool, tool_input={"command": command})
        )

    assert claude_says(call("Bash", "git push")) == "deny"
    assert call("apply_patch", PATCH.format("docs/new.md")) is None
    assert claude_says(call("apply_patch", PATCH.format("../../shop/a"))) == "deny"
    assert hook("codex", common(sandbox, "Stop"))["decision"] == "block"


def test_cursor_asks_only_before_a_shell(quick, hook):
    sandbox = quick.note()

    def send(name, host="cursor", **more):
        event = {"conversation_id": "c", "cursor_version": "2", "workspace_roots": [str(quick.root)]}
        return hook(host, event | {"hook_event_name": name, **more})

    assert send("beforeShellExecution", command="ls", cwd=str(sandbox)) == {"permission": "allow"}
    assert send("beforeShellExecution", command="git push", cwd=str(sandbox))["permission"] == "ask"
    pushes = {"command": "git push", "working_directory": str(sandbox)}
    assert send("preToolUse", tool_name="Shell", tool_input=pushes)["permission"] == "deny"
    denied = send("preToolUse", "claude", tool_name="Delete", tool_input={"path": f"{quick.root}/pytest.ini"})
    assert (denied["permission"], "outside" in denied["agent_message"]) == ("deny", True)
    assert "note" in send("sessionStart")["additional_context"]
    assert send("stop", status="aborted") == {}
    assert "cl prove note" in send("stop", status="completed")["followup_message"]


def test_gemini(quick, hook):
    sandbox = quick.note()

    def call(tool, **tool_input):
        return hook("gemini", common(quick.root, "BeforeTool", timestamp="", tool_name=tool, tool_input=tool_input))

    assert call("run_shell_command", command="rm a", dir_path="../shop.sandboxes/note") is None
    assert call("run_shell_command", command="rm a")["decision"] == "deny"
    assert "cannot ask" in call("run_shell_command", command="git push")["reason"]
    assert call("replace", file_path="pytest.ini")["decision"] == "deny"
    assert hook("gemini", common(sandbox, "AfterAgent"))["decision"] == "deny"


def test_antigravity_is_never_answered_with_silence_about_a_tool(quick, hook):
    sandbox = quick.note()
    event = {"conversationId": "c", "workspacePaths": [str(quick.root)], "artifactDirectoryPath": "/artifacts/c"}

    def call(name, **args):
        return hook("antigravity", event | {"stepIdx": 1, "toolCall": {"name": name, "args": args}})["decision"]

    assert call("run_command", CommandLine="rm a", Cwd=str(sandbox)) == "allow"
    assert call("run_command", CommandLine="git push", Cwd=str(sandbox)) == "force_ask"
    assert call("write_to_file", TargetFile=f"{quick.root}/a") == "deny"
    assert call("write_to_file", TargetFile="/artifacts/c/plan.md") == "allow"
    assert "note" in json.dumps(hook("antigravity", event, "start"))
    assert hook("antigravity", event, "stop")["decision"] == "continue"


@pytest.mark.parametrize("host", ["claude", "codex", "cursor", "gemini", "antigravity"])
def test_an_unreadable_event_is_denied_in_the_hosts_protocol(hook, host):
    answer = hook(host, "{not json")
    said = {"claude": claude_says, "codex": claude_says, "cursor": lambda answer: answer["permission"]}
    assert said.get(host, lambda answer: answer["decision"])(answer) == "deny"


def test_an_event_of_the_wrong_shape_is_denied(hook):
    call = {"hook_event_name": "PreToolUse", "tool_name": "Bash"}
    no_file = call | {"tool_name": "Write", "tool_input": {}}
    for event in ("", "[" * 100_000, [], {}, call, call | {"tool_input": {"command": 3}}, no_file):
        assert claude_says(hook("claude", event)) == "deny"


def test_an_unreadable_stop_lets_the_agent_stop(hook):
    assert hook("claude", "{not json", "stop") is None


def test_an_unknown_host_is_blocked(empty):
    assert empty.run("hook", "clod", stdin="{}").code == 2


def test_a_change_opens_where_git_hooks_are_switched_off_as_in_the_shell_of_gemini(quick):
    off = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}
    assert quick.cl("change", "new", "note", "--why", "A note is missing", env=off)["state"] == "draft"
