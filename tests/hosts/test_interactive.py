"""Each host as its user has it: default settings, `cl agent install`, and the one-time trust."""

import json

import pytest
from hosts.model import GIVEN, MADE
from hosts.programs import each_host, work

from support import Project, write

NEW = "cl change new round --why 'Totals show too many digits'"


SESSIONS = {"claude": ".claude/projects", "codex": ".codex/sessions", "gemini": ".gemini/tmp"}


def health(project):
    return {finding["code"] for finding in project.cl("doctor")["findings"]}


def denials(project):
    return [entry["rule"] for entry in project.cl("log")["entries"] if entry["event"] == "guard"]


def test_the_loop_needs_no_prompt_and_the_guard_denies(base, host, shop, model, converse):
    assert "hook-never-fired" in health(shop)
    script = [*host.skills(), host.shell(NEW), *work(host, shop.sandbox("round"))]
    script += [*host.write(shop.root / "stray.txt", "A stray.\n"), host.shell("cl prove round")]
    script += [host.shell("cl accept round --yes"), host.mcp("status", change="round")]
    assert not converse(shop.root, script)
    assert shop.state_of("round") == "proven"
    assert denials(shop) == ["outside", "decision"]
    assert "a person's decision" in model.results[-2]
    assert "proven" in model.results[-1]
    assert shop.git("status", "--porcelain") == ""
    assert "hook-fired" in health(shop)
    assert not health(shop) & {"hook-never-fired", "host-settings-stale"}
    used = shop.cl("usage", "import", "round", base / "home" / SESSIONS[host.name])["usage"]
    assert used["tokens"] >= (len(script) + 1) * (GIVEN + MADE)


@each_host
def test_a_host_that_starts_in_a_sandbox_proves_over_mcp_for_everyone(host, shop, converse):
    shop.cl("change", "new", "round", "--why", "Totals show too many digits")
    sandbox = shop.sandbox("round")
    script = [*work(host, sandbox), host.shell("cl accept --yes"), host.mcp("prove"), host.shell("cl status")]
    assert not converse(sandbox, script)
    assert shop.state_of("round") == "proven"
    assert denials(shop) == ["decision"]


@each_host
def test_the_committed_settings_serve_a_new_clone(base, host, shop, converse):
    """Codex names the sandboxes by the clone's name. Gemini needs its link, which changes no file of the project."""
    clone = Project(base / "elsewhere", "shop" if host.name == "codex" else "store")
    clone.git("clone", "-q", shop.root, ".")
    if host.name == "gemini":
        assert clone.cl("agent", "install", "gemini")["changed"] == []
    script = [*host.skills(), host.shell(NEW), *work(host, clone.sandbox("round")), host.shell("cl prove round")]
    assert not converse(clone.root, script)
    assert clone.state_of("round") == "proven"


@pytest.mark.parametrize("host", ["claude-manual", "gemini"], indirect=True)
@pytest.mark.parametrize("step", ["command", "edit"])
def test_what_is_not_granted_still_comes_to_a_prompt(host, shop, converse, step):
    script = [host.shell("cl change abandon round")]
    if step == "edit":
        script = [*host.skills(), *host.write(f"{shop.sandbox('round')}/../../shop/new.txt", "New.\n")]
    assert converse(shop.root, script)


@pytest.mark.parametrize("host", ["gemini"], indirect=True)
def test_the_users_own_policy_outranks_the_grants(base, host, shop, model, converse):
    rule = {"toolName": "run_shell_command", "commandPrefix": "cl status", "decision": "deny", "priority": 5}
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
    write(base / "home", {".gemini/policies/mine.toml": f"[[rule]]\n{lines}"})
    assert not converse(shop.root, [host.shell("cl status")])
    assert "denied by policy" in model.results[0]


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_codex_is_guarded_from_the_parent_folder_and_keeps_its_sandbox(host, shop, model, converse):
    stray = host.shell("echo x > shop/stray.txt", workdir=str(shop.base))
    assert not converse(shop.root, [host.shell(NEW), stray, host.shell("cl change abandon round")])
    assert denials(shop) == ["outside"]
    assert "Read-only file system" in model.results[2]
    assert shop.state_of("round") == "draft"


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_a_freeze_stops_codex_in_the_parent_folder(host, shop, converse):
    shop.cl("freeze", "--why", "An incident")
    assert not converse(shop.root, [host.shell("make", workdir=str(shop.base))])
    assert denials(shop) == ["frozen"]
