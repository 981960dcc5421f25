"""`cl run` with each preset."""

import json
import subprocess
import sys

import pytest
from hosts.model import GIVEN, MADE
from hosts.programs import each_host, work

from changeloop.agents import presets
from changeloop.change.branches import current_config
from changeloop.store.project import Project


def opened(project):
    project.cl("change", "new", "round", "--why", "Totals show too many digits")
    return project.sandbox("round")


def run(project, host, model, **how):
    try:
        return project.cl("run", "round", "--agent", host.name, fresh=True, **how)
    finally:
        print(*model.results, sep="\n")


def test_a_driven_host_ends_proven_with_its_usage_recorded(host, shop, model, converse):
    assert not converse(shop.root, [])  # the one-time trust
    model.script = [*work(host, opened(shop)), host.shell(f"{sys.executable} -m pytest -q")]
    model.script += [host.shell("cl accept round --yes"), host.shell("cl prove round")]
    assert run(shop, host, model)["state"] == "proven"
    tests, acceptance, proof = model.results[-3:]
    assert "3 passed" in tests
    assert "a person's decision" in acceptance
    assert "proven" in proof
    assert "Totals show too many digits" in str(model.request)
    assert shop.cl("metrics")["usage"]["tokens"] >= (len(model.script) + 1) * (GIVEN + MADE)
    assert [entry["rule"] for entry in shop.cl("log")["entries"] if entry["event"] == "guard"] == ["decision"]


@each_host
def test_a_host_that_was_never_set_up_can_work_and_ask_but_not_decide(host, plain, model):
    asking = host.shell("cl ask 'To cents?' --option Yes --option No")
    if host.name == "codex":
        asking = host.mcp("ask", question="To cents?", options=["Yes", "No"])
    sandbox = opened(plain)
    model.script = [*work(host, sandbox), asking, host.shell("cl answer round Yes --yes")]
    answer = run(plain, host, model, expect=1)
    assert answer["next"]["owner"] == "human"
    assert "To cents?" in answer.out
    assert (sandbox / "tests/test_rounding.py").exists()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"], indirect=True)
@pytest.mark.parametrize("status", [429, 400])
def test_a_rate_limit_is_told_from_another_failure(host, plain, model, status):
    sandbox = opened(plain)
    launch = presets.launch(host.name, current_config(Project(plain.root)))
    model.status = status
    argv = ["env", *(f"{name}={value}" for name, value in launch.environment.items()), *launch.argv]
    done = subprocess.run(argv, cwd=sandbox, input="Round the totals.", capture_output=True, text=True, timeout=300)
    print(done.stdout[-2000:], done.stderr[-500:])
    assert done.returncode != 0
    assert presets.is_rate_limited(host.name, done.returncode, done.stdout) is (status == 429)


@pytest.mark.parametrize(
    ("host", "budget"),
    [("claude", {"cost": 0.001}), ("codex", {"tokens": 2 * GIVEN}), ("gemini", {"tokens": 2 * GIVEN})],
    indirect=["host"],
)
def test_a_host_that_reports_only_at_its_end_stops_at_the_budget(host, plain, model, budget):
    plain.commit({"changeloop.yaml": json.dumps(plain.config | {"budget": budget})})
    opened(plain)
    model.script = [host.shell(f"cl status round{' ' * number}") for number in range(30)]
    answer = run(plain, host, model, expect=1)
    assert len(model.results) < 20
    assert [attempt["ending"] for attempt in answer["attempts"]] == ["over-budget"]
    assert "budget is spent" in answer["next"]["why"]
