"""`cl doctor` names the weakest gate."""

import pytest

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
