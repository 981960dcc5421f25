"""Installing into a host's settings, and noticing when the hooks are edited."""

import json
import subprocess
import tomllib

import pytest

from changeloop.agents import pins
from changeloop.store.project import Project

from support import write

THEIRS = {
    ".claude/settings.json": {
        "permissions": {"deny": ["WebFetch"]},
        "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]},
    },
    ".mcp.json": {"mcpServers": {"mail": {"command": "mail-mcp"}}},
}
TOML = '# mine\nmodel = "small"\n\n[mcp_servers.mail]\ncommand = "mail-mcp" # this too\n'


def drift(project):
    return pins.drift(Project(project.root))


@pytest.mark.parametrize("host", ["claude", "codex", "cursor", "gemini", "antigravity"])
def test_install_is_idempotent_and_uninstall_leaves_nothing(quick, host):
    before = sorted(quick.root.iterdir())
    changed = quick.cl("agent", "install", host)["changed"]
    everything = "".join(map(quick.read, changed))
    assert all(part in everything for part in (f"hook {host} tool", f"hook {host} stop", '"mcp"', "name: changeloop"))
    assert len(quick.read(changed[-1]).splitlines()) < 80
    assert quick.cl("agent", "install", host)["changed"] == []
    assert drift(quick) == []
    assert quick.cl("agent", "uninstall", host)["changed"] == changed
    assert sorted(quick.root.iterdir()) == before
    assert drift(quick) == []


def test_the_rest_of_the_settings_is_kept(quick):
    write(quick.root, {name: json.dumps(content) for name, content in THEIRS.items()} | {".codex/config.toml": TOML})
    for host in ("claude", "codex"):
        quick.cl("agent", "install", host)
    settings = json.loads(quick.read(".claude/settings.json"))
    assert settings["permissions"]["deny"] == ["WebFetch"]
    assert settings["permissions"]["additionalDirectories"] == ["../shop.sandboxes"]
    assert len(settings["hooks"]["PreToolUse"]) == 2
    assert tomllib.loads(quick.read(".codex/config.toml"))["mcp_servers"].keys() == {"mail", "changeloop"}
    for host in ("claude", "codex"):
        quick.cl("agent", "uninstall", host)
    assert {name: json.loads(quick.read(name)) for name in THEIRS} == THEIRS
    assert quick.read(".codex/config.toml") == TOML


@pytest.mark.parametrize("content", ["{ // a comment\n}", "[]", '{"mcpServers": 3}'])
def test_settings_that_cannot_be_read_stop_everything(quick, content):
    write(quick.root, {".mcp.json": content})
    assert quick.cl("agent", "install", "claude", expect=2).error == "settings-invalid"
    assert not (quick.root / ".claude").exists()


def test_a_shared_skill_stays_while_a_host_uses_it(quick):
    for host in ("codex", "gemini"):
        quick.cl("agent", "install", host)
    quick.cl("agent", "uninstall", "codex")
    assert (quick.root / ".agents/skills/changeloop/SKILL.md").exists()


def test_an_edited_skill_goes_to_the_trash(quick):
    write(quick.root, {".claude/skills/changeloop/SKILL.md": "Mine.\n"})
    quick.cl("agent", "install", "claude")
    assert quick.trash() == [b"Mine.\n"]


def test_the_installed_hook_answers(quick):
    quick.cl("agent", "install", "claude")
    [group] = json.loads(quick.read(".claude/settings.json"))["hooks"]["PreToolUse"]
    event = json.dumps({"tool_name": "Edit", "tool_input": {"file_path": ".claude/settings.json"}})
    done = subprocess.run(
        group["hooks"][0]["command"], shell=True, cwd=quick.root, input=event, capture_output=True, text=True
    )
    assert "hooks" in json.loads(done.stdout)["hookSpecificOutput"]["permissionDecisionReason"]


def test_drift_is_an_edit_to_cls_hooks_and_no_other(quick):
    quick.cl("agent", "install", "claude")
    name = ".claude/settings.json"
    installed = quick.read(name)
    write(quick.root, {name: json.dumps(json.loads(installed) | {"model": "small"})})
    assert drift(quick) == []
    for edit in (installed.replace('"*"', '"Read"'), installed.replace("exit 2", "true"), "{", None):
        write(quick.root, {name: edit})
        assert len(drift(quick)) == 1
    quick.cl("agent", "install", "claude")
    assert drift(quick) == []
    write(quick.root, {".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert len(drift(quick)) == 1


def test_an_unknown_host_gets_a_suggestion(quick):
    assert "claude" in quick.cl("agent", "install", "claud", expect=2)["error"]["fix"]


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [("claude", ".claude/settings.json", '\ufeff{\n    "model": "é"\n}\n'), ("codex", ".codex/config.toml", TOML)],
)
def test_line_ends_and_a_byte_order_mark_are_kept(quick, host, name, text):
    path, content = quick.root / name, text.replace("\n", "\r\n").encode()
    path.parent.mkdir()
    path.write_bytes(content)
    quick.cl("agent", "install", host)
    assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    assert drift(quick) == []
    quick.cl("agent", "uninstall", host)
    assert path.read_bytes() == content
