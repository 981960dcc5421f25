"""What an install lets an agent do, and whose the entries are. tests/hosts tries the same on the real hosts."""

import json
import re
import tomllib

import pytest
import yaml

from changeloop.agents import grants, sandboxes_skill

from support import Project, write

HOSTS = ["claude", "codex", "gemini"]


def installed(project, host, **how):
    answer = project.cl("agent", "install", host, **how)
    project.git("add", "-A")
    project.git("commit", "-q", "-m", "Set the host up")
    return answer


def test_the_guard_allows_each_granted_command(quick):
    assert quick.cl("guard", "check", "; ".join(grants.COMMANDS))["verdict"] == "allow"


@pytest.mark.parametrize("host", HOSTS)
def test_grants_are_printed_and_name_no_decision_and_no_folder_of_this_machine(quick, host):
    shown = quick.run("agent", "install", host).out
    assert all(words in shown for words in ("prove", ".sandboxes", "trust", "cl doctor"))
    quick.git("add", "-A")
    names = [name for name in quick.git("diff", "--cached", "--name-only").split() if not name.endswith("SKILL.md")]
    settings = "".join(map(quick.read, names))
    assert "prove" in settings
    assert not re.search(r"\b(accept|approve\W+\*|reject|waive|answer|land|freeze|add|run)\b|\.git\b", settings)
    assert str(quick.base) not in settings


@pytest.mark.parametrize("host", HOSTS)
def test_a_new_clone_changes_no_file_and_can_uninstall(quick, host):
    installed(quick, host)
    clone = Project(quick.base / "elsewhere")
    clone.git("clone", "-q", "-c", "core.autocrlf=true", quick.root, ".")
    assert clone.cl("agent", "install", host)["changed"] == []
    assert clone.git("status", "--porcelain") == ""
    clone.cl("agent", "uninstall", host)
    assert [path.name for path in clone.root.glob(".*") if not path.name.startswith(".git")] == []


def test_an_entry_that_the_user_had_already_is_kept(quick):
    theirs = {"permissions": {"allow": ["Bash(cl prove *)", "Bash(make *)"]}, "sandbox": {"enabled": True}}
    write(quick.root, {".claude/settings.json": json.dumps(theirs)})
    for verb in ("install", "install", "uninstall"):
        quick.cl("agent", verb, "claude")
    assert json.loads(quick.read(".claude/settings.json")) == theirs


def test_a_toml_list_keeps_its_comments(quick):
    theirs = '[sandbox_workspace_write]\nwritable_roots = [\n    "/data", # the fixtures\n]\n'
    write(quick.root, {".codex/config.toml": theirs})
    for verb in ("install", "uninstall"):
        quick.cl("agent", verb, "codex")
    assert quick.read(".codex/config.toml") == theirs


def test_grants_follow_the_sandboxes(quick):
    installed(quick, "claude")
    quick.commit({"changeloop.yaml": yaml.safe_dump(quick.config | {"sandboxes": "../work"})})
    quick.cl("agent", "install", "claude")
    permissions = json.loads(quick.read(".claude/settings.json"))["permissions"]
    assert permissions["additionalDirectories"] == ["../work"]
    assert [rule for rule in permissions["allow"] if rule.startswith("Edit")] == [f"Edit(/{quick.base}/work/*/**)"]


def test_codex_hands_its_server_what_a_proof_depends_on(empty):
    project = empty.start({"unit": {"run": "true", "env": ["SHOP_URL", "DB_*"]}})
    project.cl("agent", "install", "codex", env={"DB_HOST": "secret-host", "UNRELATED": "1"})
    project.cl("agent", "install", "codex")
    config = project.read(".codex/config.toml")
    assert {"SHOP_URL", "DB_HOST", "XDG_STATE_HOME"} <= {
        *tomllib.loads(config)["mcp_servers"]["changeloop"]["env_vars"]
    }
    assert not re.search(r"secret-host|UNRELATED|\*", config)


def test_gemini_reaches_the_sandboxes_by_a_link_and_not_by_a_folder_that_may_be_missing(quick):
    hooks = {"BeforeTool": [{"hooks": [{"type": "command", "command": "cl hook gemini tool"}]}]}
    earlier = {"hooks": hooks, "context": {"includeDirectories": ["docs", "../shop.sandboxes"]}}
    write(quick.root, {".gemini/settings.json": json.dumps(earlier)})
    excluded = quick.read(".git/info/exclude")
    installed(quick, "gemini")
    settings = json.loads(quick.read(".gemini/settings.json"))
    assert settings["context"]["includeDirectories"] == ["docs"]
    assert "~/.gemini/policies" in settings["policyPaths"]
    assert (quick.root / sandboxes_skill.LINK / "note").resolve() == quick.note()
    assert quick.git("ls-files", sandboxes_skill.LINK) == ""
    quick.cl("agent", "uninstall", "gemini")
    assert quick.read(".git/info/exclude") == excluded
    assert not (quick.sandbox("note").parent / "SKILL.md").exists()


def test_a_rule_that_the_user_added_beside_the_first_releases_hooks_is_kept(quick):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "cl hook claude stop"}]}]}
    permissions = {"allow": ["Bash(cl prove *)"], "additionalDirectories": ["../shop.sandboxes"]}
    write(quick.root, {".claude/settings.json": json.dumps({"hooks": hooks, "permissions": permissions})})
    for verb in ("install", "install", "uninstall"):
        quick.cl("agent", verb, "claude")
    assert json.loads(quick.read(".claude/settings.json")) == {"permissions": {"allow": ["Bash(cl prove *)"]}}


def test_linked_settings_outlive_an_uninstall_that_empties_them(quick):
    write(quick.base, {"dotfiles/mcp.json": "{}"})
    (quick.root / ".mcp.json").symlink_to(quick.base / "dotfiles/mcp.json")
    for verb in ("install", "uninstall"):
        quick.cl("agent", verb, "claude")
    assert json.loads(quick.read(".mcp.json")) == {}
