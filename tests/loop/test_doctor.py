"""`cl doctor` names the weakest gate, and says how the hosts' hooks are."""

import json

import pytest
import yaml

from support import write

WHOLE = {"run": 'pytest --junitxml="$CL_REPORT"', "report": "junit"}
SOUND = WHOLE | {"run_tests": WHOLE["run"] + " {files}"}


@pytest.mark.parametrize(
    ("check", "setup", "code", "edit"),
    [
        ({"run": "pytest", "inputs": ["tests/"]}, None, "no-report", '--junitxml="$CL_REPORT"'),
        ({"run": "sh ci.sh"}, None, "no-report", "report: junit"),
        (WHOLE | {"inputs": ["tests/"]}, None, "unread-source", "`/src/`"),
        (WHOLE, None, "no-run-tests", f"run_tests: {SOUND['run_tests']}"),
        (SOUND | {"tools": ["od -N8 /dev/urandom"]}, None, "always-reruns", "tools"),
        (SOUND | {"inputs": ["**"]}, None, "always-reruns", "!/openspec/"),
        (SOUND, {"run": "cp src/prices.py made.local"}, "always-reruns", "setup.inputs"),
        (SOUND | {"run": WHOLE["run"] + " --cov", "shards": 2}, None, "shards-unused", "run_tests"),
    ],
)
def test_the_weakest_gate_comes_with_its_edit(empty, check, setup, code, edit):
    project = empty.start({"unit": check}, setup=setup)
    gate = project.cl("doctor")["weakest_gate"]
    assert (gate["code"], edit in gate["fix"]) == (code, True)
    assert gate["fix"] in project.run("doctor").out


def test_a_sound_project_has_no_weakest_gate(empty):
    assert empty.start({"unit": SOUND | {"tools": ["git --version"]}}).cl("doctor")["weakest_gate"] is None


def about_hosts(project):
    findings = project.cl("doctor")["findings"]
    return {finding["code"]: finding for finding in findings if finding["code"].startswith(("hook", "host"))}


def test_a_hook_that_has_never_fired_is_reported_until_it_does(quick):
    assert about_hosts(quick) == {}
    quick.cl("agent", "install", "codex")
    assert "/hooks" in about_hosts(quick)["hook-never-fired"]["fix"]
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": str(quick.note())}
    quick.run("hook", "codex", stdin=json.dumps(call))
    assert about_hosts(quick).keys() == {"hook-fired"}
    assert quick.cl("agent", "install", "codex")["todo"] == []

    write(quick.root, {".codex/hooks.json": quick.read(".codex/hooks.json").replace("exit 2", "exit 3")})
    quick.cl("agent", "install", "codex")  # new hooks need new trust
    assert about_hosts(quick).keys() == {"hook-never-fired"}


def test_a_variable_that_codex_would_withhold_is_reported(quick):
    quick.cl("agent", "install", "codex")
    checks = {"docs": quick.docs_check | {"env": ["SHOP_URL"]}}
    quick.commit({"changeloop.yaml": yaml.safe_dump(quick.config | {"checks": checks})})
    assert "SHOP_URL" in about_hosts(quick)["host-settings-stale"]["message"]
    quick.cl("agent", "install", "codex")
    assert "host-settings-stale" not in about_hosts(quick)
