"""A receipt holds for the programs that earned it, and `tools` are asked in the tree that is judged."""

import sys

import pytest

from support import write


@pytest.mark.parametrize(
    ("run", "files"),
    [
        ("lint", {}),
        (["env", "A=1", "timeout", "9", "lint"], {}),
        ("cd docs && sh -c 'true && lint'", {}),
        ("sh check.sh", {"check.sh": "if true; then lint; fi\n"}),
        ("make", {"Makefile": "LINT ?= lint\nall:\n\t@$(LINT)\n"}),
    ],
)
def test_a_stand_in_on_the_path_earns_no_lasting_pass(one_check, verdict, install, empty, run, files):
    install("lint", "false", "real")
    install("lint", "true")
    one_check(files, run=run)
    assert verdict()["status"] == "pass"
    (empty.base / "bin/lint").unlink()
    assert empty.state_of("note") == "stale"
    found = verdict()
    assert (found["status"], found["why"]) == ("fail", "the program `lint` changed")
    assert "flaky" not in empty.cl("status", "note").codes


def test_an_unrelated_program_leaves_the_receipt_alone(one_check, verdict, install):
    one_check(run="! grep -r lint docs")
    verdict()
    install("lint", "true")
    assert verdict()["reused"]


def test_an_upgrade_of_a_program_of_the_setup_runs_the_setup_again(one_check, verdict, install):
    install("generate", "echo good > made.local")
    one_check(setup={"run": "generate"}, run="grep -q good made.local")
    assert verdict()["status"] == "pass"
    install("generate", "echo bad > made.local")
    assert verdict()["status"] == "fail"


def test_a_version_managers_choice_counts(one_check, verdict, install, empty):
    install("lint", f"grep -q old {empty.base}/manager/version", "manager/shims")
    write(empty.base, {"manager/version": "old\n"})
    one_check(run="lint")
    assert verdict()["status"] == "pass"
    write(empty.base, {"manager/version": "newer\n"})
    assert verdict()["status"] == "fail"


@pytest.mark.parametrize("tool", ["cat versions/lint", "lint --version"])
def test_land_asks_the_tools_in_the_candidate(one_check, install, empty, tool):
    install("lint", "cat .lint-version")
    check = {"run": empty.counted("docs", "true"), "inputs": ["docs/**"], "tools": [tool]}
    one_check({"versions/lint": "1\n", ".lint-version": "1\n"}, **check)
    key = empty.accept("note").check("docs")["key"]
    empty.commit({"versions/lint": "2\n"} if tool.startswith("cat") else {".lint-version": "2\n"})
    assert empty.cl("land", "note").check("docs")["key"] != key
    assert empty.runs("docs") == 2


def test_an_ignored_file_in_the_sandbox_does_not_answer_for_a_tool(one_check, verdict):
    write(one_check(run="true", tools=["cat version.local"]), {"version.local": "1\n"})
    assert verdict()["note"] == "the tool `cat version.local` failed"


def test_a_tool_that_the_setup_installs_can_be_asked(one_check, verdict, empty):
    setup = {"run": empty.counted("setup", f"{sys.executable} -m venv --without-pip .venv")}
    one_check({".gitignore": ".venv/\n"}, setup, run="true", tools=[".venv/bin/python --version"])
    assert verdict()["status"] == "pass"
    before = empty.runs("setup")
    assert (empty.state_of("note"), empty.runs("setup")) == ("proven", before)
