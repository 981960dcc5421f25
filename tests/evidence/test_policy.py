from pathlib import Path

import pytest

from support import write

pytest.importorskip("regopy", reason="the `policy` extra is not installed")

EXAMPLES = {f"policies/{path.name}": path.read_text() for path in Path(__file__).parents[2].glob("examples/*/*.rego")}
NO_DRAFTS = """package changeloop
deny contains {"file": path, "msg": "No drafts."} if { some path in input.paths; contains(path, "draft") }
"""


def test_the_examples_deny_what_they_say_and_nothing_else(with_check):
    project = with_check({"uses": "policy"}, EXAMPLES | {"db/migrations/1.sql": "create table a;\n"})
    edits = {
        "db/migrations/1.sql": "create table b;\n",
        "db/migrations/2.sql": '-- "é" \\\nDROP TABLE a;\n',
        "src/a.py": "import os  # noqa\nimport re  # noqa because it is re-exported\n",
    }
    project.note(files=edits, retires=[{"test": "test_adds", "why": "Slow"}])
    remarks = project.cl("prove", "note", expect=1).check("it")["remarks"]
    assert sorted((remark["file"], remark["line"] or 0, remark["level"]) for remark in remarks) == [
        *[("", 0, "error")] * 2,
        ("db/migrations/1.sql", 0, "error"),
        ("db/migrations/2.sql", 2, "warning"),
        ("src/a.py", 1, "error"),
    ]
    project.note("plain")
    project.land("plain")
    project.cl("land", "--undo", "plain")


def test_a_change_cannot_drop_the_rule_that_denies_it(with_check):
    project = with_check({"uses": "policy"}, {"policies/a.rego": NO_DRAFTS})
    project.note("draft", {"docs/draft.md": "", "policies/a.rego": None})
    answer = project.cl("prove", "draft", expect=1)
    assert (answer.check("it")["status"], "policy-changed" in answer.codes) == ("fail", True)


def test_a_rule_that_lands_meanwhile_applies_at_land(with_check):
    project = with_check({"uses": "policy"}, {"policies/a.rego": NO_DRAFTS.replace("draft", "sketch")})
    project.note("draft")
    project.accept("draft")
    project.commit({"policies/a.rego": NO_DRAFTS})
    assert project.cl("land", "draft", expect=1).check("it")["status"] == "fail"


def test_rules_that_cannot_decide_are_no_pass(with_check):
    project = with_check({"uses": "policy"})
    sandbox = project.note()
    for source, status in {
        "package changeloop\ndeny contains x if {": "error",
        "package changeloop\ndeny contains 1 if { unknown(1) }": "error",
        'package changeloop\ndeny contains 1 if { to_number("a") }': "error",
        NO_DRAFTS.replace("changeloop", "main"): "inconclusive",
        None: "error",
    }.items():
        write(sandbox, {"policies/a.rego": source})
        assert project.cl("prove", "note", expect=1).check("it")["status"] == status, source


def test_without_the_extra_it_says_what_to_install(with_check):
    project = with_check({"uses": "policy"}, {"policies/a.rego": NO_DRAFTS})
    project.note()
    write(project.base, {"site/sitecustomize.py": "import sys\nsys.modules['regopy'] = None\n"})
    check = project.cl("prove", "note", expect=1, env={"PYTHONPATH": str(project.base / "site")}).check("it")
    assert (check["status"], "`policy` extra" in check["note"]) == ("error", True)
