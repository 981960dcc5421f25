"""A call is judged by what it touches, wherever it starts."""

import re

import pytest

from support import Project


@pytest.fixture
def codex(hook):
    def is_denied(folder, command, session=None):
        event = {"hook_event_name": "PreToolUse", "cwd": str(folder), "tool_name": "Bash"}
        return bool(hook("codex", event | {"tool_input": {"command": command}}, cwd=session or folder))

    return is_denied


@pytest.mark.parametrize("starts_in_the_project", [True, False])
def test_the_parent_folder_is_no_way_around_the_rules(quick, codex, starts_in_the_project):
    quick.note()
    session = quick.root if starts_in_the_project else quick.base
    denied = ["touch shop/a", "cd shop && touch a", "git -C shop branch -f main HEAD~1", "rm -rf shop", "rm s*p/*.ini"]
    denied += ["rm -rf shop.sandboxes", "touch shop/.git/changeloop/a"]
    allowed = ["touch shop.sandboxes/note/a", "cat shop/changeloop.yaml", "cd shop && git status"]
    assert [command for command in denied + allowed if codex(quick.base, command, session)] == denied
    assert len([entry for entry in quick.cl("log")["entries"] if entry["event"] == "guard"]) == len(denied)


def test_a_freeze_applies_from_the_parent_folder(quick, codex):
    quick.note()
    quick.cl("freeze", "--why", "An incident")
    denied = ["touch shop.sandboxes/note/a", "cd shop && make", "make -C shop", "cl -C shop prove note"]
    allowed = ["cd shop && git log", "touch other.txt"]
    assert [command for command in denied + allowed if codex(quick.base, command)] == denied
    assert codex(quick.base, "make", session=quick.root)


def test_the_project_next_door_has_its_own_rules_once_it_is_in_use(quick, verdict, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other")).start(checks={"docs": quick.docs_check})
    temporary = {"TMPDIR": str(other.base)}
    assert verdict(quick.root, f"rm -rf {other.root}", env=temporary) == "silent"
    other.note()
    assert verdict(quick.root, f"rm -rf {other.root}", env=temporary) == "deny"


def test_claude_may_write_only_the_memory_of_its_project(quick, hook, private_home):
    sandbox = quick.note()

    def filed(folder):
        return private_home / "settings/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(folder))

    def is_denied(path):
        event = {"cwd": str(sandbox), "transcript_path": str(filed(sandbox) / "s.jsonl"), "tool_name": "Write"}
        return bool(hook("claude", event | {"tool_input": {"file_path": str(path)}}))

    assert not is_denied(filed(quick.root) / "memory/MEMORY.md")
    assert is_denied(filed(quick.root) / "s.jsonl")
    assert is_denied(filed(quick.base / "other") / "memory/MEMORY.md")
